format: jb-book
root: notebooks/findings
parts:
  - caption: Start here
    chapters:
      - file: book/joulie
      - file: notebooks/claims
  - caption: The reports, replicated
    chapters:
      - file: notebooks/cpu-only
      - file: notebooks/heterogeneous
      - file: notebooks/h100
      - file: notebooks/cpu-only-40
  - caption: What the savings are
    chapters:
      - file: notebooks/savings
      - file: book/rerun-here
      - file: notebooks/seeds
      - file: notebooks/evidence
      - file: notebooks/errata
  - caption: Capping real hardware
    chapters:
      - file: notebooks/real-hardware
      - file: notebooks/when-capping-pays
      - file: notebooks/what-if
      - file: notebooks/calibration
  - caption: Beyond capping
    chapters:
      - file: notebooks/sleep
      - file: notebooks/power-budget
      - file: notebooks/co-scheduling
      - file: notebooks/accounting
  - caption: Background
    chapters:
      - file: book/model
      - file: book/workload
      - file: notebooks/derivations
      - file: notebooks/provenance
  - caption: Tutorials
    chapters:
      - file: book/tutorials/read
      - file: book/tutorials/rerun
      - file: book/changes
      - file: book/tutorials/ci
      - file: book/tutorials/own-cluster
      - file: notebooks/own-policy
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
