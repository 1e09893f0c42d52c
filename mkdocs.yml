site_name: pfe-framework
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 3
extra_css: [manual.css]
exclude_docs: |
  __pycache__/
  /reference.py
validation:
  anchors: warn
  omitted_files: warn
hooks: [docs/reference.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., schemes]
          load_external_modules: true
          options:
            extensions: [griffe_inherited_docstrings]
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            members_order: source
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_root_toc_entry: false
            show_if_no_docstring: true
            show_bases: false
            show_labels: false
            show_overloads: false
            show_source: false
            docstring_section_style: list
nav:
  - Home: index.md
  - Starting:
      - concepts.md
      - install.md
      - first-steps.md
      - command-line.md
  - Guides:
      - search.md
      - deploying-a-model.md
      - many-owners.md
      - quadratic-model.md
      - timelock.md
      - witness-encryption.md
      - ecies.md
  - Your data:
      - tables.md
      - numbers.md
      - models.md
  - Large jobs:
      - scaling-out.md
      - gpu.md
      - performance.md
  - What to trust:
      - security.md
      - many-owners-security.md
      - schemes.md
  - Reference:
      - api.md
      - commands.md
      - errors-and-limits.md
      - file-format.md
      - migrating.md
  - Extending it:
      - plugins.md
      - families.md
      - plugin-api.md
      - architecture.md
      - constructions.md
