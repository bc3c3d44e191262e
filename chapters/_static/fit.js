// Nothing is cut off at the edge of a narrow screen. An edge can turn 2.262e-09 into 2.262, or take
// a factor from a formula, and what is left still looks whole.
"use strict";

// A formula that is too wide is set a little smaller. If that is not enough, it may break into
// lines, which MathJax 3 cannot do by itself. What is then still too wide shrinks until it fits.
function fitFormulas(root) {
  const A_LITTLE = 0.85;

  // How bad a break before each piece is. MathJax marks the space of a relation with 4, of a sum
  // with 3, and after a comma with 2. Any break outside brackets is better than one inside.
  const costs = (pieces) => {
    let depth = 0;
    return pieces.map((piece, index) => {
      const before = pieces[index - 1];
      const bracket = (codes) => before?.matches("mjx-mo, mjx-texatom:has(> mjx-mo:only-child)") &&
        before.querySelector(codes);
      if (bracket(".mjx-c28, .mjx-c5B, .mjx-c7B, .mjx-c27E8")) depth += 1;
      if (bracket(".mjx-c29, .mjx-c5D, .mjx-c7D, .mjx-c27E9")) depth -= 1;
      if (!before || before.matches("mjx-mi:empty")) return Infinity; // the start of a line or a column
      if (before.matches("mjx-mstyle, mjx-mspace") && /width: [1-9]/.test(before.outerHTML)) return 5 * depth;
      const space = Number(piece.getAttribute("space"));
      const afterOperator = before.matches("mjx-mo") && before.getAttribute("space") >= 3;
      return space >= 2 && !afterOperator ? 5 * depth + 5 - Math.min(space, 4) : Infinity;
    });
  };
  // Boxes in boxes: the browser breaks inside one only if it does not fit on a line of its own.
  const nest = (pieces, cost) => {
    const least = Math.min(...cost.slice(1));
    if (least === Infinity) return element("mjx-run", {}, ...pieces);
    const starts = [...pieces.keys()].filter((index) => !index || cost[index] === least);
    const runs = starts.map((start, n) =>
      nest(pieces.slice(start, starts[n + 1]), cost.slice(start, starts[n + 1])));
    return element("mjx-runs", {}, ...runs);
  };
  const allowBreaks = (math) => {
    if (math.querySelector("mjx-run")) return;
    for (const line of math.querySelectorAll("mjx-math, mjx-mtd:not(mjx-mrow *)")) {
      const pieces = [...line.querySelectorAll(":scope > :not(mjx-tstrut)")];
      line.prepend(nest(pieces, costs(pieces)));
    }
  };
  // The share of its width that a formula has room for.
  const share = (math) => {
    let block = math;
    while (getComputedStyle(block).display === "inline") block = block.parentElement;
    const { paddingLeft, paddingRight } = getComputedStyle(block);
    const room = block.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
    return room > 0 ? (room + 1) / math.querySelector("mjx-math").offsetWidth : 1;
  };
  const formulas = [...root.querySelectorAll(".math:has(mjx-math)")];
  for (const math of formulas.filter((each) => share(each) < 1)) {
    let size = 1;
    if (share(math) < A_LITTLE) {
      allowBreaks(math);
      math.classList.add("broken");
      math.style.setProperty("--size", (size = A_LITTLE));
    }
    // Rules and some spaces keep their size in pixels, so one step may fall short.
    for (let step = 0; step < 3 && share(math) < 0.999; step++) {
      math.style.setProperty("--size", (size *= 0.99 * share(math)));
    }
  }
}

// A table that is too wide is set tighter, and if that is not enough, with each cell on a line
// under its column's name.
function fitTable(table) {
  const addLabels = () => {
    const headings = table.tHead?.rows[0].cells;
    if (!headings || table.querySelector(".column-name")) return;
    for (const cell of table.querySelectorAll("tbody :is(td, th)")) {
      const heading = headings[cell.cellIndex]?.cloneNode(true).childNodes ?? [];
      const name = element("div", { className: "column-name" }, ...heading);
      cell.classList.toggle("blank", !cell.textContent.trim());
      cell.replaceChildren(name, element("div", {}, ...cell.childNodes));
    }
  };
  const wide = () => Math.max(table.scrollWidth, table.offsetWidth) > table.parentElement.clientWidth + 1;
  // Sentences in a column that holds a word or two a line.
  const squeezed = () => !table.matches(".ledger") &&
    [...table.querySelectorAll("td")].some((cell) => cell.textContent.length > 80 && cell.offsetWidth < 130);
  table.classList.remove("tight", "stacked");
  if (wide()) table.classList.add("tight");
  if (wide() || squeezed()) {
    addLabels();
    table.classList.remove("tight");
    table.classList.add("stacked");
  }
}

document.addEventListener("typeset", () => {
  const article = document.querySelector("article, .bd-search-container");
  const tables = [...article.querySelectorAll("table:is(.table, .cell_output *)")];
  for (const node of [...tables, ...article.querySelectorAll(".cell_output pre")]) {
    const number = /[-−+]?\d[\d.]*e[-−+]\d+|[-−]\d[\d.]*/g;
    replaceText(node, number, (text) => element("span", { className: "number" }, text));
  }
  const fit = () => {
    for (const math of article.querySelectorAll(".math[style*='--size']")) {
      math.classList.remove("broken");
      math.style.removeProperty("--size");
    }
    tables.forEach(fitTable);
    fitFormulas(article);
    // Code still scrolls sideways, so the keyboard must reach it.
    for (const node of article.querySelectorAll("div, pre")) {
      const scrolls = /auto|scroll/.test(getComputedStyle(node).overflowX);
      if (scrolls && node.scrollWidth > node.clientWidth) node.tabIndex = 0;
    }
  };
  let width = article.clientWidth;
  fit();
  // A phone's address bar changes the height at every scroll.
  new ResizeObserver(() => {
    if (width !== (width = article.clientWidth)) requestAnimationFrame(fit);
  }).observe(article);
  article.addEventListener("toggle", fit, { capture: true });
});
