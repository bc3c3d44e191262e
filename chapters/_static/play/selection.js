// Part I's playground: edit a graph, and run the package's weights on each of its inputs.
"use strict";

TwoHeads.play("selection", (root, { labels, orders, one, two }) => {
  const { html, svg, remember } = TwoHeads;
  const n = labels.length;
  const vertices = [...labels.keys()];
  const pairs = vertices.flatMap((u) => vertices.filter((v) => v !== u).map((v) => [u, v]));
  const dot = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);
  const apply = (matrix, x) => matrix.map((row) => dot(row, x));

  // The forward pass of the package's Transformer, read at the last position.
  function logits(w, tokens) {
    const xs = tokens.map((t, j) => w.token[t].map((x, i) => x + w.position[j][i]));
    const y = xs[0].map(() => 0);
    w.query.forEach((matrix, h) => {
      const query = apply(matrix, xs.at(-1));
      const scores = xs.map((x) => dot(query, apply(w.key[h], x)) / Math.sqrt(y.length));
      const weights = scores.map((s) => Math.exp(s - Math.max(...scores)));
      const total = weights.reduce((a, b) => a + b);
      xs.forEach((x, j) => apply(w.value[h], x).forEach((v, i) => (y[i] += (weights[j] * v) / total)));
    });
    return vertices.map((c) => dot(w.token[c], y));
  }

  function score(w, arcs) {
    return arcs.flatMap((arc) =>
      arc.map((answer, i) => {
        const z = logits(w, [...arc, n + i, n + 2]);
        const rival = Math.max(...z.filter((_, c) => c !== answer));
        return { arc, answer, selector: i + 1, lead: z[answer] - rival, said: z.indexOf(Math.max(...z)) };
      }),
    );
  }

  const boxes = pairs.map(([u, v]) =>
    html("input", { type: "checkbox", "aria-label": `${labels[u]} to ${labels[v]}` }),
  );
  const cell = (u, v) => boxes[pairs.findIndex(([a, b]) => a === u && b === v)];
  const grid = html(
    "table",
    { class: "arcs" },
    html("tr", {}, html("td", {}, "from ↓ to →"), labels.map((name) => html("th", { scope: "col" }, name))),
    vertices.map((u) =>
      html(
        "tr",
        {},
        html("th", { scope: "row" }, labels[u]),
        vertices.map((v) => html("td", {}, u === v ? "" : html("label", {}, cell(u, v)))),
      ),
    ),
  );
  const drawn = () => pairs.filter((_, i) => boxes[i].checked);
  const isBackward = (order, [u, v]) => order.indexOf(u) > order.indexOf(v);
  function bestOrder(arcs) {
    const backward = ({ order }) => arcs.filter((arc) => isBackward(order, arc)).length;
    return orders.reduce((a, b) => (backward(b) < backward(a) ? b : a));
  }

  // The missing arc from the end of a longest path back to its start, in a list, or an empty list.
  function closing(arcs) {
    const longer = (path) =>
      arcs.filter(([u, v]) => u === path.at(-1) && !path.includes(v)).map(([, v]) => [...path, v]);
    const paths = [...arcs];
    for (const path of paths) paths.push(...longer(path)); // so they grow longer down the list
    const backs = paths.map((path) => pairs.find(([u, v]) => u === path.at(-1) && v === path[0]));
    return backs.filter((arc) => !arcs.includes(arc)).slice(-1);
  }

  // Each edit maps the arcs that are drawn to the new ones.
  const edits = {
    "Close the cycle": (arcs) => [...arcs, ...closing(arcs)],
    "No cycle": (arcs, { order } = bestOrder(arcs)) => arcs.filter((arc) => !isBackward(order, arc)),
    "All arcs": () => pairs,
    Clear: () => [],
  };
  const tick = (arcs) => pairs.forEach((pair, i) => (boxes[i].checked = arcs.includes(pair)));
  function choose(arcs) {
    tick(arcs);
    changed();
  }
  // The whole grid as one control, whose value reads "rock-scissors.scissors-paper".
  const spell = ([u, v]) => `${labels[u]}-${labels[v]}`;
  const graph = {
    get value() { return drawn().map(spell).join("."); },
    set value(text) { tick(pairs.filter((pair) => text.split(".").includes(spell(pair)))); },
    accepts: (text) => !text || text.split(".").every((arc) => pairs.map(spell).includes(arc)),
  };
  const history = [];
  window.addEventListener("popstate", () => (history.length = 0)); // Back leads to another graph
  // A button with nothing to do is only marked so: a disabled one would lose the keyboard's focus.
  const idle = (button, yes) => button.setAttribute("aria-disabled", yes);
  function button(name, act) {
    const onclick = (event) => event.target.getAttribute("aria-disabled") === "false" && act();
    return html("button", { type: "button", onclick }, name);
  }
  const buttons = Object.entries(edits).map(([name, edit]) => button(name, () => choose(edit(drawn()))));
  const undo = button("Undo", () => choose(history.splice(-2)[0]));
  const picture = svg("svg", { viewBox: "-150 -118 300 222", role: "img", "aria-label": "The graph" });
  const scores = html("div", { class: "scores", role: "status" });
  const readout = html("div", { class: "readout" });
  root.append(
    html("div", { class: "controls" }, buttons, undo),
    html("div", { class: "panels" }, html("div", {}, grid, scores), picture),
    readout,
  );

  const place = vertices.map((c) => [112 * Math.sin((2 * Math.PI * c) / n), -100 * Math.cos((2 * Math.PI * c) / n)]);

  function arrow([u, v], wrong) {
    const [x, y] = place[u];
    const [dx, dy] = [place[v][0] - x, place[v][1] - y];
    const length = Math.hypot(dx, dy);
    const gap = 17 + (15 * Math.abs(dx)) / length; // labels are wider than they are tall
    const colour = wrong ? "var(--wrong)" : "var(--right)";
    const end = length - gap;
    return svg(
      "g",
      { transform: `translate(${x} ${y}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})` },
      svg("path", { d: `M${gap} 4H${end - 6}`, stroke: colour, "stroke-width": 2, "stroke-dasharray": wrong ? "5 3" : "none" }),
      svg("path", { d: `M${end} 4l-9 -4v8z`, fill: colour }),
    );
  }

  function line(id, name, results) {
    const right = results.filter((r) => r.lead > 0).length;
    const leads = JSON.stringify(results.map((r) => r.lead));
    return html("p", { "data-model": id, "data-leads": leads }, html("b", {}, `${name}: `), `${right} of ${results.length} right`);
  }

  function draw() {
    const arcs = drawn();
    const best = bestOrder(arcs);
    if (history.at(-1)?.join() !== arcs.join()) history.push(arcs);
    idle(undo, history.length < 2);
    Object.values(edits).forEach((edit, i) => idle(buttons[i], edit(arcs).length === arcs.length));
    const single = score({ ...one, token: best.token }, arcs);
    const wrong = single.filter((r) => !(r.lead > 0));
    picture.replaceChildren(
      ...arcs.map((arc) => arrow(arc, wrong.some((r) => r.arc === arc))),
      ...place.map(([x, y], c) => svg("text", { x, y: y + 5, "text-anchor": "middle", "font-size": 14 }, labels[c])),
    );
    scores.replaceChildren(line("two", "Two heads", score(two, arcs)), line("one", "Best single head", single));
    if (!arcs.length) return readout.replaceChildren("Tick a box to add an arc.");
    const mistake = ({ arc: [u, v], selector, said }) =>
      html("li", {}, `Asked for the ${["first", "second"][selector - 1]} word of “${labels[u]} ${labels[v]}”, it says “${labels[said]}”.`);
    readout.replaceChildren(
      html("p", {},
        "Each arc makes two questions: one asks for its first word, and one for its second. ",
        "The single head ranks the words as ",
        html("span", { class: "order" }, best.order.map((c) => labels[c]).join(", ")),
        wrong.length
          ? ". A dashed arc runs against that ranking, and costs it one answer:"
          : ". No arc runs against that ranking, so it makes no mistake."),
      wrong.length ? html("ul", {}, wrong.map(mistake)) : "",
    );
  }

  graph.value = "rock-scissors.scissors-paper";
  const changed = remember(root, { arcs: graph }, draw);
});
