# survbook builds the chapters under notebooks/ that are listed here.
format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: notebooks/00_first_steps
      - file: book/primer
      - file: book/run
  - caption: Discrete-time survival
    chapters:
      - file: notebooks/01_cohort
      - file: notebooks/02_cox
      - file: notebooks/03_person_period
      - file: notebooks/04_machine_learning
      - file: notebooks/05_leakage
  - caption: CASE
    chapters:
      - file: notebooks/06_case
      - file: notebooks/07_case_reexamined
      - file: notebooks/08_registry_scale
  - caption: Choosing a model
    chapters:
      - file: notebooks/09_is_it_real
      - file: notebooks/10_across_cohorts
  - caption: Beyond the papers
    chapters:
      - file: notebooks/11_competing_risks
      - file: notebooks/12_changing_predictors
      - file: notebooks/13_validation
      - file: notebooks/14_what_if
  - caption: To take away
    chapters:
      - file: book/scorecard
      - file: book/checklist
      - file: book/glossary
      - file: book/references
      - file: book/status
  - caption: Manual
    chapters:
      - file: book/guide/install
      - file: book/guide/report
      - file: book/guide/own-data
      - file: book/guide/cohorts
      - file: book/guide/options
      - file: book/guide/teaching
      - file: book/guide/methods
      - file: book/guide/outcomes
      - file: book/guide/api
        sections:
          - file: book/guide/api/data
          - file: book/guide/api/outcomes
          - file: book/guide/api/models
          - file: book/guide/api/experiments
          - file: book/guide/api/scores
          - file: book/guide/api/pages
          - file: book/guide/api/figures
      - file: book/guide/speed
      - file: book/guide/benchmark
      - file: book/guide/architecture
