format: jb-book
root: notebooks/findings
parts:
  - caption: The reports
    chapters:
      - file: notebooks/claims
      - file: notebooks/cpu-only
      - file: notebooks/heterogeneous
      - file: notebooks/h100
      - file: notebooks/cpu-only-40
  - caption: What the savings are
    chapters:
      - file: notebooks/savings
      - file: book/rerun-here
      - file: notebooks/when-capping-pays
      - file: notebooks/seeds
      - file: notebooks/real-hardware
      - file: notebooks/evidence
      - file: notebooks/errata
      - file: notebooks/provenance
  - caption: Background
    chapters:
      - file: book/model
      - file: book/workload
      - file: notebooks/derivations
  - caption: Beyond the reports
    chapters:
      - file: notebooks/what-if
      - file: notebooks/calibration
      - file: notebooks/sleep
      - file: notebooks/power-budget
      - file: notebooks/co-scheduling
      - file: notebooks/accounting
  - caption: Tutorials
    chapters:
      - file: book/tutorials/read
      - file: book/tutorials/rerun
      - file: book/changes
      - file: book/tutorials/ci
      - file: book/tutorials/own-cluster
  - caption: Guides
    chapters:
      - file: book/guide/scale-out
      - file: book/guide/performance
      - file: book/guide/architecture
  - caption: Reference
    chapters:
      - file: notebooks/commands
      - file: notebooks/scenario-keys
      - file: book/reference/job-files
      - file: book/reference/results
      - file: notebooks/python-api
      - file: book/reference/glossary
      - file: book/reference/bibliography
