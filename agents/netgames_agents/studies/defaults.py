"""The defaults of studies and commands. This imports nothing, so that `netgames --help` can show them at once."""

RUNS = 15
STEPS = 30_000
SEED = 0
UPDATE = "synchronous"
COMPARED_GAMES = ("prisoners_dilemma", "coordination")
COMPARED_NETWORKS = ("random", "scale_free")
WATCHED_AGENTS = 100
WINDOW_FRAMES = 300
GIF_FRAMES = 80
