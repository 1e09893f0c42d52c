site_name: pfe-framework
exclude_docs: |
  __pycache__/
validation:
  anchors: warn
nav:
  - index.md
  - first-steps.md
  - schemes.md
  - numbers.md
  - command-line.md
  - tables.md
  - models.md
  - deploying-a-model.md
  - search.md
  - many-owners.md
  - scaling-out.md
  - gpu.md
  - witness-encryption.md
  - timelock.md
  - ecies.md
  - security.md
  - many-owners-security.md
  - performance.md
  - plugins.md
  - families.md
  - architecture.md
  - file-format.md
  - api.md
  - migrating.md
