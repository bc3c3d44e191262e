// What the other scripts share, repairs to the theme, and the order in which a page gets ready:
// formulas are typeset, the other scripts answer "typeset" by changing the layout, and then
// "laid-out" by scrolling.
"use strict";

const ROOT = new URL(document.documentElement.dataset.content_root, location);
const FORMULA = /(\\\(.*?\\\)|\\\[.*?\\\])/;

// Change the matches in the text under `root` into the nodes that `make` returns.
function replaceText(root, pattern, make) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts) {
    if (text.parentElement.closest(".math, mjx-container, svg, button, select, .play")) continue;
    for (const match of [...text.data.matchAll(pattern)].reverse()) {
      const node = make(match[0]);
      if (!node) continue;
      const found = text.splitText(match.index);
      found.splitText(match[0].length);
      found.replaceWith(node);
    }
  }
}

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Load one of the site's scripts, once, when it is first needed.
const scripts = {};
function load(path) {
  return (scripts[path] ??= new Promise((onload, onerror) =>
    document.head.append(element("script", { src: new URL(path, ROOT), onload, onerror }))));
}

// For each page, its sections, boxes, figures and entries, as twoheads.book.search lists them.
async function allPlaces() {
  await load("_static/places.js");
  return PAGES;
}

// Nodes for the text of a place, whose formulas `typeset` then sets.
function prose(text) {
  return text.split(FORMULA).map((piece, index) =>
    index % 2 ? element(piece[1] === "[" ? "div" : "span", { className: "math" }, piece) : piece);
}

async function typeset(root) {
  const formulas = [...root.querySelectorAll(".math:not(:has(*))")];
  if (!formulas.length) return;
  // A page with no formula of its own comes without MathJax.
  window.MathJax ??= { options: { enableMenu: false } };
  if (!MathJax.startup) await load("_static/mathjax/tex-chtml.js");
  await MathJax.startup.promise;
  await MathJax.typesetPromise(formulas);
  await document.fonts.ready;
  fitFormulas(root);
}

// A tap on a solution's title unfolds it, so that box has no link to itself.
for (const title of document.querySelectorAll(":is(.claim, .proof, .exercise) > .admonition-title")) {
  const href = `#${title.parentElement.id}`;
  title.append(element("a", { className: "headerlink", href, title: "Link to this box" }, "#"));
}

// A dotted name or a path that is wider than a phone breaks between its words.
function allowNameBreaks(name) {
  replaceText(name, /\.(?!\d)|[/([]/g, (mark) => element("span", {}, mark, element("wbr")));
}
for (const name of document.querySelectorAll("article :is(h1, h2, h3, .sig, code.literal, .indextable a)")) {
  if (!name.closest(".table td")) allowNameBreaks(name);
}

// A dialog fills a phone's screen, and so looks like a page that Back should leave. An open menu,
// search box or enlarged figure therefore has an entry in the history.
const closeDialogs = () => document.querySelectorAll("dialog[open]").forEach((dialog) => dialog.close());
const dropEntry = () => history.state?.dialog && history.back();
new MutationObserver((changes) => {
  if (!changes.some(({ target }) => target.matches("dialog"))) return;
  if (!document.querySelector("dialog[open]")) dropEntry();
  else if (!history.state?.dialog) history.pushState({ ...history.state, dialog: true }, "");
}).observe(document.body, { subtree: true, attributeFilter: ["open"] });
window.addEventListener("popstate", closeDialogs);
// A reload, or the way back from a search, may end at such an entry. Sphinx is about to clear its state.
const leftOver = history.state?.dialog;
window.addEventListener("pageshow", ({ persisted }) => (persisted ? dropEntry() : leftOver && history.back()));
// A link in a menu takes the place of that entry.
document.addEventListener("click", (event) => {
  const link = event.target.closest("dialog[open] a[href]");
  if (!link || link.target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState(null, "");
  closeDialogs();
  location.replace(link.href);
});

// Formulas and tables push an anchor away. Go back to it, unless the reader has moved on.
let arriving = performance.getEntriesByType("navigation")[0]?.type === "navigate";
for (const type of ["wheel", "pointerdown", "keydown"]) {
  window.addEventListener(type, () => (arriving = false), { once: true, passive: true });
}

window.addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  // These entries of a formula's menu load parts of MathJax that the site leaves out.
  const menu = window.MathJax?.startup?.document?.menu?.menu;
  for (const path of [["Settings", "Renderer"], ["Accessibility"]]) menu?.findID(...path).hide();
  for (const entry of document.querySelectorAll(".citation-list > .citation")) entry.role = "listitem";
  await document.fonts.ready;
  document.dispatchEvent(new Event("typeset"));
  if (arriving) document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
  document.dispatchEvent(new Event("laid-out"));
  document.documentElement.dataset.ready = "true";
});

// A folded cell is named by the words that it shows, and not by the theme's "Toggle hidden content".
for (const summary of document.querySelectorAll("details.hide > summary")) {
  summary.removeAttribute("aria-label");
}
