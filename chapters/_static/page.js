// Repairs to the theme's markup, for keyboards and screen readers.
"use strict";

window.addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  for (const entry of document.querySelectorAll(".citation-list > .citation")) entry.role = "listitem";
  // Anything that scrolls sideways must be reachable by keyboard.
  const mark = () => {
    for (const node of document.querySelectorAll("article :is(div, pre, span.math, mjx-container)")) {
      const scrolls = /auto|scroll/.test(getComputedStyle(node).overflowX);
      if (scrolls && node.scrollWidth > node.clientWidth) node.tabIndex = 0;
    }
  };
  mark();
  window.addEventListener("resize", mark);
  document.documentElement.dataset.ready = "true";
});
