// Part III's playground: it plays back flows that twoheads.mixtures.playground exports.
"use strict";

TwoHeads.play("mixtures", (root, runs) => {
  const { html, svg } = TwoHeads;
  const STEPS = 60; // slider positions in each stage
  const TRAINS = ["the readouts", "the attention", "the readouts again"];
  const count = html("select", { name: "components", onchange: draw },
    Object.keys(runs).map((k) => html("option", { value: k }, k)));
  const slider = html("input", {
    type: "range", name: "progress", min: 0, max: 3 * STEPS, value: 1.5 * STEPS,
    style: "flex: 1 1 12rem", oninput: draw,
  });
  const readout = html("p", { class: "readout" });
  const panels = html("div", { class: "panels" });
  count.value = "3";
  root.append(
    html("div", { class: "controls" },
      html("label", {}, "Components K", count),
      html("label", { style: "flex: 1 1 16rem" }, "Training", slider)),
    readout, panels);

  const text = (x, y, words, anchor = "middle", extra = {}) =>
    svg("text", { x, y, "text-anchor": anchor, "font-size": 12, ...extra }, words);
  const line = (x1, y1, x2, y2, extra = {}) =>
    svg("line", { x1, y1, x2, y2, stroke: "var(--muted)", ...extra });
  const panel = (name, title, height, ...marks) =>
    html("div", {}, html("strong", {}, title),
      svg("svg", { viewBox: `0 0 300 ${height}`, role: "img", "aria-label": title, class: name },
        marks.flat(2)));
  const short = (x) => (x !== 0 && (Math.abs(x) < 1e-3 || Math.abs(x) >= 1e4)
    ? x.toExponential(3) : String(x));
  const largest = (values) => Math.max(...values.flat(3).map(Math.abs));

  function riskPanel(run, stage, sample) {
    // A linear axis would hide stage 3, and a logarithmic one stage 1: this one is a cube root.
    const y = (risk) => 160 - 150 * Math.cbrt(risk / 0.7);
    const x = (s, i) => 40 + 85 * (s + i / (run.stages[s].risk.length - 1));
    const points = run.stages.flatMap((each, s) => each.risk.map((r, i) => `${x(s, i)},${y(r)}`));
    return panel("risk", "Risk", 182,
      [0, 0.01, 0.1, 0.35, 0.7].map((r) =>
        [line(40, y(r), 295, y(r), { opacity: 0.3 }), text(35, y(r) + 4, String(r), "end")]),
      [0, 1, 2].map((s) => [line(x(s, 0), 10, x(s, 0), 160), text(x(s, 0) + 42, 176, `stage ${s + 1}`)]),
      svg("polyline", { points: points.join(" "), fill: "none", stroke: "var(--ink)", "stroke-width": 2 }),
      svg("circle", { cx: x(stage, sample), cy: y(run.stages[stage].risk[sample]), r: 5, fill: "var(--accent)" }));
  }

  function attentionPanel(run, maps) {
    const names = run.example.replaceAll("-", "−").split(" ");
    const most = largest(run.stages[1].attention);
    return panel("attention", "Attention − ⅓, in thousandths", 182,
      names.map((name, key) => text(30, 66 + 40 * key, name, "end")),
      maps.map((map, head) => {
        const left = 36 + 136 * head;
        return [
          text(left + 60, 16, head ? "head −" : "head +"),
          names.map((name, query) => text(left + 20 + 40 * query, 36, name)),
          map.flatMap((row, key) => row.flatMap((shift, query) => [
            svg("rect", {
              x: left + 40 * query, y: 42 + 40 * key, width: 39, height: 39,
              fill: shift > 0 ? "var(--three)" : "var(--extra)",
              "fill-opacity": 0.06 + 0.5 * Math.abs(shift) / most,
            }),
            text(left + 20 + 40 * query, 66 + 40 * key,
              shift.toFixed(1).replace("-0.0", "0.0").replace("-", "−"), "middle", { class: "shift" }),
          ])),
        ].flat();
      }),
      text(164, 177, "keys down, queries across"));
  }

  function gatePanel(run, gates) {
    const inputs = run.labels.length;
    const groups = [[false, 1], [false, -1], [true, 1], [true, -1]];
    const size = 210 / (inputs / 4);
    return panel("gates", "Gates (filled is on)", 182,
      groups.map(([conflicting, label], row) => {
        const members = run.labels.map((_, n) => n)
          .filter((n) => run.conflicting[n] === conflicting && run.labels[n] === label);
        const top = 8 + 44 * row;
        return [
          text(0, top + 13, conflicting ? "conflicting" : "consistent", "start"),
          text(0, top + 29, label > 0 ? "y = +1" : "y = −1", "start"),
          ...[0, 1].flatMap((head) => [
            text(80, top + 12 + 17 * head, head ? "−" : "+"),
            ...members.map((n, column) => {
              const on = gates[head * inputs + n] === "1";
              return svg("rect", {
                x: 88 + size * column, y: top + 17 * head, width: size - 2, height: 14,
                fill: on ? "var(--three)" : "none", stroke: "var(--muted)", class: on ? "on" : "off",
              });
            }),
          ]),
        ];
      }));
  }

  function featurePanel(run, [plus, minus]) {
    const labels = run.labels.filter((_, n) => run.conflicting[n]);
    const unit = 68 / largest(run.stages[1].features);
    const dots = labels.map((label, n) => {
      const [x, y] = [150 + unit * plus[n], 82 - unit * minus[n]];
      const style = { class: "feature", "fill-opacity": 0.6, fill: label > 0 ? "var(--two)" : "var(--one)" };
      return label > 0 ? svg("circle", { cx: x, cy: y, r: 4, ...style })
        : svg("rect", { x: x - 4, y: y - 4, width: 8, height: 8, ...style });
    });
    return panel("features", "Features of conflicting inputs", 182,
      svg("rect", { x: 72, y: 4, width: 156, height: 156, fill: "none", stroke: "var(--muted)" }),
      line(72, 160, 228, 4, { "stroke-dasharray": "4 3" }), dots,
      text(150, 177, "head +'s attention to the context"),
      text(0, 0, "head −'s", "middle", { transform: "translate(62 82) rotate(-90)" }),
      text(234, 20, "■ y = −1", "start", { style: "fill: var(--one)" }),
      text(234, 152, "● y = +1", "start", { style: "fill: var(--two)" }));
  }

  function draw() {
    const run = runs[count.value];
    const stage = Math.max(0, Math.ceil(slider.value / STEPS) - 1);
    const now = run.stages[stage];
    const sample = Math.round((slider.value / STEPS - stage) * (now.times.length - 1));
    const moved = Math.min(sample, now.attention.length - 1); // frozen attention is stored once
    const gates = now.gates[sample];
    const value = (name, words) => html("span", { "data-value": name }, String(words));
    readout.replaceChildren(
      "Stage ", value("stage", stage + 1), ` trains ${TRAINS[stage]}. At t = `,
      value("time", short(now.times[sample])), " the risk is ", value("risk", short(now.risk[sample])),
      ", the separation is ", value("separation", short(now.separation[sample])), ", and ",
      value("gates", gates.replaceAll("0", "").length), ` of ${gates.length} gates are on.`);
    slider.setAttribute("aria-valuetext", readout.textContent);
    panels.replaceChildren(
      riskPanel(run, stage, sample), gatePanel(run, gates),
      attentionPanel(run, now.attention[moved]), featurePanel(run, now.features[moved]));
  }

  draw();
});
