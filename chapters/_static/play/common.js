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

  const LONGEST = 500; // characters in a control's value, so that any server takes the address

  // A slider, menu or text field changes a value that it cannot hold, which tells us that it is bad.
  function accepts(control, value) {
    if (value.length > LONGEST) return false;
    control.value = value;
    if (control.accepts) return control.accepts(value);
    return control.value === value && control.selectedIndex !== -1;
  }

  // The address's query holds the value of each control, under its name in `controls`.
  // Returns the function to call when a control has changed.
  function remember(root, controls, draw) {
    const entries = Object.entries(controls);
    const defaults = Object.fromEntries(entries.map(([name, control]) => [name, control.value]));
    const warning = html("p", { class: "refused", role: "alert" });
    const link = html("a", {}, "Link to this example");
    const reset = html("button", { type: "button", onclick: () => (restore(""), changed()) }, "Reset");
    root.prepend(warning);
    root.append(html("div", { class: "controls share" }, link, reset));
    let waiting;

    function address() {
      const url = new URL(location.href);
      for (const [name, control] of entries) url.searchParams.set(name, control.value);
      return url;
    }
    function show() {
      link.href = `${address().search}#playground`;
      draw();
    }
    function save() {
      waiting = null;
      history.replaceState(history.state, "", address());
    }
    function changed() {
      show();
      waiting ??= setTimeout(save, 120); // browsers refuse more than about ten new addresses a second
    }
    function restore(query) {
      const given = new URLSearchParams(query);
      const refused = [];
      for (const [name, control] of entries) {
        if (accepts(control, given.get(name) ?? defaults[name])) continue;
        control.value = defaults[name];
        refused.push(`“${name}”`);
      }
      warning.textContent = refused.length
        ? `This link has no usable value for ${refused.join(" or ")}, so the default was taken.`
        : "";
      show();
    }
    function arrive() {
      waiting = clearTimeout(waiting);
      restore(location.search);
    }

    // Or, on the way Back, the browser would fill in the controls without telling us.
    for (const field of root.querySelectorAll("input, select")) field.autocomplete = "off";
    root.addEventListener("input", changed);
    window.addEventListener("popstate", arrive);
    arrive();
    return changed;
  }

  // Call start(root, data) once the page is there, in place of the still picture.
  function play(part, start) {
    document.addEventListener("DOMContentLoaded", () => {
      const box = document.querySelector(`.playground-${part}`);
      const root = html("div", { id: "playground", class: "play mathjax_ignore tex2jax_ignore" });
      box.append(root);
      start(root, data[part]);
      box.classList.add("running");
      // play.css hides the theme's "Back to top" meanwhile, as it would cover the answers.
      const playing = (sightings) => document.body.classList.toggle("playing", sightings.at(-1).isIntersecting);
      new IntersectionObserver(playing).observe(root);
    });
  }

  return { data, html, svg, play, remember, LONGEST };
})();
