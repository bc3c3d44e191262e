title: twoheads
author: The twoheads contributors
copyright: "2026"
exclude_patterns: [_build, .venv, "**/_*.md", "**/.ipynb_checkpoints"]

# Set this to the repository's address to turn on the source links and the Colab buttons.
repository:
  url: ""
  branch: main

# Papermill runs the notebooks. Sphinx's cache would publish old numbers after src/ changes.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]

latex:
  latex_engine: xelatex # pdflatex stops at Greek letters in text
  use_jupyterbook_latex: false # its class needs 1.4 GB of TeX
  latex_documents:
    targetname: twoheads.tex
    title: "twoheads: what small transformers can represent and learn"

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_proof
    - sphinxcontrib.bibtex
    - twoheads.book.extension
  config:
    language: en
    include_patterns: ["chapters/**"]
    html_static_path: [chapters/_static]
    html_css_files: [book.css, play.css]
    # Classic scripts, with their data in scripts: fetch and modules fail from file://.
    html_js_files:
      - [page.js, {defer: defer}]
      - [enlarge.js, {defer: defer}]
      - [ledger.js, {defer: defer}]
      - [fit.js, {defer: defer}]
      - [search.js, {defer: defer}]
      - [preview.js, {defer: defer}]
    myst_heading_anchors: 3
    html_theme_options:
      navbar_persistent: [] # or the menu button is dead and the search box shows twice
      use_fullscreen_button: false
      collapse_navbar: true # listing every figure on every page takes a quarter of the build
    mathjax_path: mathjax/tex-chtml.js
    # The copy button leaves out prompts, output, and comments, which zsh takes for arguments.
    copybutton_prompt_text: '>>> |\.\.\. |\$ '
    copybutton_prompt_is_regexp: true
    copybutton_copy_empty_lines: false
    copybutton_line_continuation_character: \
    copybutton_exclude: .linenos, .go, .gt, .gr, .gp ~ .c1
    nb_render_markdown_format: myst
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    autodoc_member_order: bysource
    nitpick_ignore_regex:
      - ["py:.*", "(torch|numpy|np|pandas|networkx|nx|scipy|matplotlib|collections|pathlib|os|typing)\\..*"]
      - ["py:.*", "Tensor|Figure|Path|Sequence|BinaryIO|DiGraph|DataFrame|ArrayLike"]
    latex_use_xindy: false
    latex_domain_indices: false
    latex_elements:
      papersize: a4paper
      extraclassoptions: openany,oneside
      figure_align: H
      printindex: ""
      fncychap: ""
      tableofcontents: \renewcommand{\contentsname}{Contents}\sphinxtableofcontents
      preamble: |
        \setcounter{tocdepth}{0}
        \tracinglostchars=3 % a character that the font lacks is an error, and not a gap
        \usepackage{newunicodechar} % the typewriter font lacks these, which Theorems.v uses
        \newunicodechar{⟨}{\ensuremath{\langle}}\newunicodechar{⟩}{\ensuremath{\rangle}}
        \usepackage{etoolbox}\robustify\hyperlink % or a caption cannot cite
        \fancypagestyle{normal}{
          \fancyhf{}
          \fancyfoot[L]{\sffamily\small\nouppercase{\leftmark}}
          \fancyfoot[R]{\sffamily\small\thepage}
          \renewcommand{\headrulewidth}{0pt}
        }
