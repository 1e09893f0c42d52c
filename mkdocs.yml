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
      - trustees.md
      - surveys.md
      - survey-page.md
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
      - groups.md
      - plugins.md
      - families.md
      - conformance.md
      - plugin-api.md
      - architecture.md
      - constructions.md
