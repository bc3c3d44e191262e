// What the three playgrounds share. The build loads this, then a part's data, then its script.
"use strict";

var TwoHeads = (() => {
  // Children may be nodes or strings, and a string is always inserted as text.
  const maker = (create) => (tag, attributes = {}, ...children) => {
    const node = create(tag);
    for (const [name, value] of Object.entries(attributes)) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else node.setAttribute(name, value);
    }
    node.append(...children.flat());
    return node;
  };
  const html = maker((tag) => document.createElement(tag));
  const svg = maker((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  const data = {};

  // Call start(root, data) once the page is there, in place of the still picture.
  function play(part, start) {
    document.addEventListener("DOMContentLoaded", () => {
      const box = document.querySelector(`.playground-${part}`);
      const root = html("div", { class: "play mathjax_ignore tex2jax_ignore" });
      box.append(root);
      start(root, data[part]);
      box.classList.add("running");
    });
  }

  return { data, html, svg, play };
})();
