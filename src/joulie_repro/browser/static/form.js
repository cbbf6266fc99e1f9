// The reader's choices, in the form and in the page's address. Python alone judges their values.
class ChoiceForm {
  #form;
  #scenarios;

  constructor(form, scenarios) {
    this.#form = form;
    this.#scenarios = new Map(Object.entries(scenarios));
    form.addEventListener("input", ({ target }) => {
      const { scenario, seeds } = form.elements;
      if (target === scenario) this.fill({ scenario: scenario.value, seeds: seeds.value });
      else this.#showWhatApplies();
    });
  }

  // The choices that differ from the scenario's defaults.
  read() {
    const fields = this.#form.elements;
    const values = (selector) => this.#boxes(selector).map((box) => box.value);
    const choices = Object.fromEntries(new FormData(this.#form));
    choices.baselines = ["A", ...values("[name=baseline]:checked")].join();
    choices.off = values("[name=artefact]:enabled:not(:checked)").join();
    const changed = Object.entries(this.#scenario(fields.scenario.value).defaults)
      .filter(([key, usual]) => key in choices && choices[key] !== usual)
      .map(([key]) => [key, choices[key]]);
    return { scenario: fields.scenario.value, ...Object.fromEntries(changed) };
  }

  // A value that a field cannot hold leaves that field at its default.
  fill(given) {
    const { defaults } = this.#scenario(given.scenario);
    const choices = { ...defaults, ...given };
    for (const field of this.#form.querySelectorAll("select, input:not([type=checkbox])")) {
      const text = (field.value = choices[field.name]);
      const isInRange = Number(text) >= field.min && Number(text) <= field.max;
      const isHeld = field.type === "range" ? isInRange : field.value === text;
      if (!isHeld) field.value = defaults[field.name];
    }
    const names = (list) => list.split(",").map((name) => name.trim());
    for (const box of this.#boxes("[name=baseline]")) {
      box.checked = names(choices.baselines.toUpperCase()).includes(box.value);
    }
    for (const box of this.#boxes("[name=artefact]")) {
      box.checked = !names(choices.off).includes(box.value);
    }
    const folded = this.#form.querySelector("details");
    if (folded.querySelector("input:not(:checked)")) folded.open = true;
    this.#showWhatApplies();
  }

  // Whether two sets of choices are the same, once the defaults are filled in.
  isSame(one, other) {
    const { defaults } = this.#scenario(one.scenario);
    const [first, second] = [one, other].map((choices) => ({ ...defaults, ...choices }));
    return Object.keys({ ...first, ...second }).every((key) => first[key] === second[key]);
  }

  #showWhatApplies() {
    const fields = this.#form.elements;
    const scenario = this.#scenario(fields.scenario.value);
    const artefacts = fields.model.value === "as-run" ? scenario.artefacts : [];
    for (const box of this.#boxes("[name=artefact]")) {
      box.disabled = box.labels[0].hidden = !artefacts.includes(box.value);
    }
    document.getElementById("rerun-no-artefacts").hidden = artefacts.length > 0;
    this.#form.querySelector("details").hidden = artefacts.length === 0;
    fields.gpu_eco_cap.disabled = !scenario.hasGpus;
    for (const cap of this.#form.querySelectorAll("[type=range]")) {
      cap.ariaValueText = cap.disabled ? "no GPU" : `${Math.round(100 * cap.value)}%`;
      cap.labels[0].querySelector("span").textContent = cap.ariaValueText;
    }
  }

  #scenario(name) {
    return this.#scenarios.get(name) ?? this.#scenarios.values().next().value;
  }

  #boxes(selector) {
    return [...this.#form.querySelectorAll(`[type=checkbox]${selector}`)];
  }
}

const Address = {
  query: null,

  // Calls `open` with the choices in the address, now and whenever the reader goes back to others.
  follow(open) {
    const read = () => {
      if (location.search === this.query) return; // only the heading that it points to is new
      this.query = location.search;
      // A plus sign stands for itself, as in the baseline E+D.
      open(Object.fromEntries(new URLSearchParams(this.query.replaceAll("+", "%2B"))));
    };
    addEventListener("popstate", read);
    read();
  },

  write(choices) {
    const pair = ([key, value]) => `${key}=${encodeURIComponent(value).replaceAll("%2C", ",")}`;
    const address = new URL(`?${Object.entries(choices).map(pair).join("&")}`, location);
    if (address.search !== this.query) history.pushState(null, "", address);
    this.query = address.search;
  },
};
