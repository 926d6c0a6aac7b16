"""XML, for GraphML and GEXF."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat


def parse(data: bytes, format_name: str) -> Element:
    """Return the root of a file that holds a graph. Tags lose their namespaces, on which exporters do not agree."""
    builder = TreeBuilder()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two for an encoding that it does not know
        raise ValueError(f"it is not valid {format_name}: {error}. Correct that, or export it again.") from None
    root = builder.close()
    for element in root.iter():
        if ":" in element.tag:
            element.tag = element.tag.rpartition(":")[2]
    if root.tag.lower() != format_name.lower() or root.find("graph") is None:
        raise ValueError(
            f"it is not valid {format_name}: it has no <graph> in a <{format_name.lower()}>. Export it again."
        )
    return root
