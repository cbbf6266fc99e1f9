// Charts as SVG, drawn at the width of their box so that the text keeps its size on a phone.
const Charts = (() => {
  const HEIGHT = 230;
  const MARGIN = { left: 52, right: 10, top: 10, bottom: 42 };
  // Each baseline has a shape and a dash as well as a colour. A shape is about 2 by 2 in size.
  const SHAPES = {
    A: "M-1,0a1,1 0 1,0 2,0a1,1 0 1,0 -2,0",
    B: "M-.9,-.9h1.8v1.8h-1.8z",
    C: "M0,-1.15L1.15,.9H-1.15z",
    D: "M0,-1.2L1.2,0L0,1.2L-1.2,0z",
    E: "M0,1.15L1.15,-.9H-1.15z",
  };
  const DASHES = { A: "none", B: "7 3", C: "2 3", D: "9 3 2 3", E: "4 4" };

  function add(parent, tag, attributes, text = "") {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return parent.appendChild(element);
  }

  // A policy with sleep, such as E+D, keeps the policy's shape and has a colour of its own.
  const colourOf = (baseline) => `var(--rerun-${baseline.length > 1 ? "sleep" : baseline})`;

  function addMarker(parent, { baseline, isHollow }, x, y, size) {
    return add(parent, "path", {
      d: SHAPES[baseline[0]],
      transform: `translate(${x} ${y}) scale(${size})`,
      "stroke-width": 1.5 / size,
      style: `stroke: ${colourOf(baseline)}; fill: ${isHollow ? "none" : colourOf(baseline)}`,
    });
  }

  function addLine(parent, { baseline }, points) {
    add(parent, "polyline", {
      points: points.join(" "),
      style: `stroke: ${colourOf(baseline)}; stroke-dasharray: ${DASHES[baseline[0]]}`,
    });
  }

  // Round numbers that cover the range in about `count` steps.
  function ticks(low, high, count) {
    const rough = (high - low) / count;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
    const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
    return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  }

  const format = (value) => String(Number(value.toPrecision(6))).replace("-", "−");

  // Draws the axes. `xTicks` are pairs of a label and its place, from 0 at the left to 1.
  function frame(box, { xTitle, xTicks, yTitle, yRange }) {
    const width = box.clientWidth;
    const label = box.closest("figure").querySelector("figcaption").textContent;
    box.replaceChildren();
    const svg = add(box, "svg", { height: HEIGHT, role: "img", "aria-label": label });
    const [left, right] = [MARGIN.left, width - MARGIN.right];
    const [top, bottom] = [MARGIN.top, HEIGHT - MARGIN.bottom];
    const levels = ticks(...yRange, 5);
    const x = (place) => left + place * (right - left);
    const y = (value) =>
      bottom + ((value - levels[0]) / (levels.at(-1) - levels[0])) * (top - bottom);

    for (const level of levels) {
      add(svg, "path", { d: `M${left},${y(level)}H${right}`, class: level ? "grid" : "zero" });
      add(svg, "text", { x: left - 6, y: y(level) + 4, class: "level" }, format(level));
    }
    for (const [text, place] of xTicks) add(svg, "text", { x: x(place), y: bottom + 17 }, text);
    add(svg, "text", { x: x(0.5), y: HEIGHT - 5 }, xTitle);
    add(svg, "text", { transform: `translate(13 ${(top + bottom) / 2}) rotate(-90)` }, yTitle);
    return { svg, x, y };
  }

  function addLegend(box, series, drawKey) {
    const list = box.appendChild(document.createElement("ul"));
    for (const each of series) {
      const item = list.appendChild(document.createElement("li"));
      drawKey(add(item, "svg", { width: 24, height: 14, "aria-hidden": true }), each);
      item.append(each.label);
    }
  }

  // A marker for each seed and series. A series has a baseline, a label and values, null if absent.
  function savings(box, seeds, series) {
    const values = series.flatMap((each) => each.values);
    const plotWidth = box.clientWidth - MARGIN.left - MARGIN.right;
    const slotWidth = plotWidth / seeds.length;
    const labelWidth = 14 + 8 * Math.max(...seeds.map((seed) => seed.length));
    const labelEvery = Math.ceil(labelWidth / slotWidth);
    const middle = (index) => (index + 0.5) / seeds.length;
    const { svg, x, y } = frame(box, {
      xTitle: "Seed",
      xTicks: seeds
        .map((seed, index) => [seed, middle(index)])
        .filter((_, index) => index % labelEvery === 0),
      yTitle: "Energy saved (%)",
      yRange: [Math.min(0, ...values), Math.max(1, ...values)],
    });

    // The series stand side by side, since B and C often save exactly the same.
    const gap = Math.min(13, (0.7 * slotWidth) / series.length);
    const size = Math.min(5, Math.max(1.5, slotWidth / 4));
    series.forEach((each, position) => {
      const shift = (position - (series.length - 1) / 2) * gap;
      each.values.forEach((value, index) => {
        if (value === null) return;
        const marker = addMarker(svg, each, x(middle(index)) + shift, y(value), size);
        add(marker, "title", {}, `${each.label}, seed ${seeds[index]}: ${value.toFixed(2)}%`);
      });
    });
    addLegend(box, series, (key, each) => addMarker(key, each, 15, 7, 5));
  }

  // A line for each series, whose values are kilowatts in equal steps over these hours.
  function power(box, hours, series) {
    const values = series.flatMap((each) => each.values);
    const times = ticks(0, hours, box.clientWidth / 70).filter((time) => time <= hours);
    const { svg, x, y } = frame(box, {
      xTitle: "Real time (hours)",
      xTicks: times.map((time) => [format(time), time / hours]),
      yTitle: "Power (kW)",
      yRange: [0, Math.max(...values)],
    });
    for (const each of series) {
      const points = each.values.map((kw, step) => [x((step + 0.5) / each.values.length), y(kw)]);
      addLine(svg, each, points);
    }
    addLegend(box, series, (key, each) => addLine(key, each, [0, 7, 24, 7]));
  }

  return { savings, power };
})();
