site_name: netgames
strict: true
exclude_docs: "*.py"
theme:
  name: readthedocs
  highlightjs: false
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options: {show_root_heading: true, show_root_full_path: false, show_source: false, heading_level: 3, merge_init_into_class: true, filters: ["!^_"], docstring_options: {warnings: false}}
validation:
  anchors: warn
nav:
  - Start here: [index.md, tutorial.md, gallery.md]
  - Environments: [environment.md, tasks.md, sensors.md, sysadmin.md, network-files.md, network-formats.md]
  - Learners: [learners.md, evolution.md, coordination.md, learning-the-graph.md, max-sum.md, own-learner.md, trainers.md]
  - Experiments: [recording.md, studies.md, reports.md, reproductions.md, classics.md]
  - Look up: [performance.md, reference.md, architecture.md]
