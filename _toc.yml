format: jb-book
root: chapters/index
parts:
  - caption: In brief
    chapters:
      - file: chapters/note
        title: The note
  - caption: Before you start
    numbered: 1
    chapters:
      - file: chapters/primer
  - caption: "Part I: Selection"
    numbered: 1
    chapters:
      - glob: chapters/selection/[0-9]*
  # A lab follows its part in a list of its own, so that it takes no chapter's number.
  - chapters:
      - file: chapters/labs/selection
  - caption: "Part II: Markov chains"
    numbered: 1
    chapters:
      - glob: chapters/markov/[0-9]*
  - chapters:
      - file: chapters/labs/markov
  - caption: "Part III: Mixtures"
    numbered: 1
    chapters:
      - glob: chapters/mixtures/[0-9]*
  - chapters:
      - file: chapters/labs/mixtures
  - caption: Taking stock
    chapters:
      - file: chapters/closing
      - file: chapters/claims
      - file: chapters/checked
      - file: chapters/departures
      - file: chapters/reproducibility
      - file: chapters/citing
      - file: chapters/references
  - caption: Manual
    chapters:
      - file: chapters/manual/install
      - file: chapters/manual/commands
      - file: chapters/manual/models
      - file: chapters/manual/sweeps
      - file: chapters/manual/reproduce
      - file: chapters/manual/performance
      - file: chapters/manual/api
        sections:
          - glob: chapters/manual/api-*
      - file: chapters/figures/index
        sections:
          - glob: chapters/figures/selection-*
          - glob: chapters/figures/markov-*
          - glob: chapters/figures/mixtures-*
