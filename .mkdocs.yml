site_name: QDCA
site_dir: .site
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
markdown_extensions: [tables, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., conformance]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
nav:
  - Getting started: index.md
  - File formats: files.md
  - Endmembers and fractions: unmixing.md
  - Results and pictures: results.md
  - scikit-learn: scikit-learn.md
  - The algorithm and its limits: algorithm.md
  - The paper: paper.md
  - Circuits: circuits.md
  - Backends: backends.md
  - Devices: devices.md
  - Costs and resuming: costs.md
  - Comparisons: comparisons.md
  - Writing a plugin: plugins.md
  - Writing a strategy: strategies.md
  - Conformance: conformance.md
  - API reference: api.md
  - Benchmarks: benchmarks.md
  - Architecture: architecture.md
  - Changelog: changelog.md
