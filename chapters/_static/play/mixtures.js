// Part III's playground: it plays back flows that twoheads.book.playgrounds.mixtures exports.
"use strict";

TwoHeads.play("mixtures", (root, runs) => {
  const { html, svg, remember } = TwoHeads;
  const STEPS = 60; // slider positions in each stage
  const count = html("select", { name: "components" },
    Object.keys(runs).map((k) => html("option", { value: k }, k)));
  const slider = html("input", {
    type: "range", name: "progress", min: 0, max: 3 * STEPS, value: 1.5 * STEPS,
  });
  const readout = html("span", { class: "stage" });
  const panels = html("div", { class: "panels" });
  count.value = "3";
  root.append(
    html("div", { class: "dock" },
      html("div", { class: "controls" }, html("label", {}, "Components K", count), readout),
      html("label", { class: "wide" }, "Training", slider)),
    panels);

  const text = (x, y, words, anchor = "middle", extra = {}) =>
    svg("text", { x, y, "text-anchor": anchor, "font-size": 12, ...extra }, words);
  const line = (x1, y1, x2, y2, extra = {}) =>
    svg("line", { x1, y1, x2, y2, stroke: "var(--muted)", ...extra });
  const value = (name, words) => html("span", { "data-value": name }, String(words));
  // The reading under the title keeps to one line, so that dragging moves no panel.
  const panel = (name, title, reading, note, ...marks) =>
    html("div", {}, html("strong", {}, title), html("p", { class: "reading" }, reading),
      svg("svg", { viewBox: "0 0 300 196", role: "img", "aria-label": title, class: name }, marks.flat(3)),
      html("p", { class: "note" }, note));
  const signed = (words) => String(words).replaceAll("-", "−");
  const power = (exponent) =>
    "10" + [...String(Number(exponent))].map((sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[sign] ?? "⁻").join("");
  // A number as the axes write it: in full, or with a power of ten if it is very large or small.
  function short(x) {
    if (x === 0 || (x >= 1e-3 && x < 1e4)) return String(x);
    const [digits, exponent] = x.toExponential(1).split("e");
    return (digits === "1.0" ? "" : `${digits} × `) + power(exponent);
  }

  // One scale for every K, so that the runs can be compared.
  const largest = (name) =>
    Math.max(...Object.values(runs).map((run) => Math.max(...run.stages[1][name].flat(3).map(Math.abs))));
  const [MOST_SHIFT, MOST_FEATURE] = [largest("attention"), Math.ceil(largest("features"))];

  function riskPanel(run, stage, sample) {
    // A linear axis would hide stage 3, and a logarithmic one stage 1: this one is a cube root.
    const y = (risk) => 160 - 140 * Math.cbrt(risk / 0.7);
    const x = (s, share) => 50 + 86 * s + 76 * share;
    const first = (s) => (s < 2 ? 0 : 1); // a logarithmic axis has no place for t = 0
    const share = (s, i) => (i - first(s)) / (run.stages[s].risk.length - 1 - first(s));
    const at = (s, i) => [x(s, share(s, i)), y(run.stages[s].risk[i])];
    const { times, risk } = run.stages[stage];
    const [cx, cy] = at(stage, sample);
    return panel("risk", "Risk",
      [value("risk", short(risk[sample])), " at t = ", value("time", short(times[sample]))],
      "Stages 1 and 3 train the readouts, and stage 2 the attention. Each has its own clock. " +
        "The cube root keeps a small risk in sight.",
      [0, 0.01, 0.1, 0.35, 0.7].map((r) => [
        text(46, y(r) + 4, String(r), "end"),
        run.stages.map((_, s) => line(x(s, 0), y(r), x(s, 1), y(r), { opacity: 0.3 })),
      ]),
      run.stages.map((each, s) => [
        line(x(s, 0), 20, x(s, 0), 160),
        text(x(s, 0.5), 12, `stage ${s + 1}`),
        text(x(s, 0), 175, short(each.times[first(s)]), "start", { class: "start" }),
        text(x(s, 1), 175, short(each.times.at(-1)), "end", { class: "duration" }),
        text(x(s, 0.5), 191, s < 2 ? "time t" : "t, log scale"),
        svg("polyline", {
          points: each.risk.map((_, i) => at(s, i)).slice(first(s)).join(" "),
          fill: "none", stroke: "var(--ink)", "stroke-width": 2,
        }),
      ]),
      text(0, 0, "risk, cube-root scale", "middle", { transform: "translate(11 90) rotate(-90)" }),
      svg("circle", { cx, cy, r: 5, fill: "var(--accent)" }));
  }

  function attentionPanel(run, maps) {
    const names = signed(run.example).split(" ");
    return panel("attention", "Attention on one conflicting input", "Each weight − ⅓, in thousandths",
      "The colours have one scale for every K.",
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
              "fill-opacity": 0.06 + 0.5 * Math.abs(shift) / MOST_SHIFT,
            }),
            text(left + 20 + 40 * query, 66 + 40 * key,
              signed(shift.toFixed(1).replace("-0.0", "0.0")), "middle", { class: "shift" }),
          ])),
        ].flat();
      }),
      text(164, 177, "keys down, queries across"));
  }

  function gatePanel(run, gates) {
    const inputs = run.labels.length;
    const groups = [[false, 1], [false, -1], [true, 1], [true, -1]];
    const size = 210 / (inputs / 4);
    return panel("gates", "Gates of heads + and −",
      [value("gates", gates.replaceAll("0", "").length), ` of ${gates.length} are on, shown filled`],
      "Stage 1 switches off the head that is wrong on a consistent input. In stage 3 both readouts " +
        "put a large weight on the context, which lifts every gate back on.",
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

  function featurePanel(run, [plus, minus], separation) {
    const labels = run.labels.filter((_, n) => run.conflicting[n]);
    const unit = 78 / MOST_FEATURE;
    const dots = labels.map((label, n) => {
      const [x, y] = [150 + unit * plus[n], 82 - unit * minus[n]];
      const style = { class: "feature", "fill-opacity": 0.6, fill: label > 0 ? "var(--two)" : "var(--one)" };
      return label > 0 ? svg("circle", { cx: x, cy: y, r: 4, ...style })
        : svg("rect", { x: x - 4, y: y - 4, width: 8, height: 8, ...style });
    });
    return panel("features", "Features of conflicting inputs",
      ["Separation ", value("separation", signed((1000 * separation).toFixed(2))), " thousandths"],
      "Each head's attention to the context, less its uniform value of 1, in thousandths. " +
        "On the dashed diagonal the two heads pay the same. The separation is positive once all " +
        "circles lie below it and all squares above.",
      svg("rect", { x: 72, y: 4, width: 156, height: 156, fill: "none", stroke: "var(--muted)" }),
      line(72, 160, 228, 4, { "stroke-dasharray": "4 3" }), dots,
      [-MOST_FEATURE, 0, MOST_FEATURE].map((tick) => [
        text(150 + unit * tick, 175, signed(tick)), text(66, 86 - 0.95 * unit * tick, signed(tick), "end"),
      ]),
      text(150, 191, "head +"),
      text(0, 0, "head −", "middle", { transform: "translate(42 82) rotate(-90)" }),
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
    readout.replaceChildren("Stage ", value("stage", stage + 1));
    slider.setAttribute("aria-valuetext",
      `${readout.textContent}, t = ${short(now.times[sample])}, risk ${short(now.risk[sample])}`);
    panels.replaceChildren(
      riskPanel(run, stage, sample), featurePanel(run, now.features[moved], now.separation[sample]),
      gatePanel(run, gates), attentionPanel(run, now.attention[moved]));
  }

  remember(root, { components: count, progress: slider }, draw);
});
