// Joins the presets, the form and the address to the simulator and the results.
(() => {
  const part = (name) => document.getElementById(`rerun-${name}`);
  const data = JSON.parse(part("data").textContent);
  const presetButtons = [...document.querySelectorAll(".rerun-presets button")];
  const form = new ChoiceForm(part("form"), data.scenarios);
  const isFile = location.protocol === "file:";
  const simulator = data.simulator && !isFile ? new Simulator(data.simulator) : null;
  let isEditedSinceRun = false;
  let startedMs, clock;

  // `state` is idle, running, changed or error. The style sheet reads it.
  function setState(state, message) {
    document.getElementById("rerun").dataset.state = state;
    part("status").textContent = message;
    if (state !== "running" && document.activeElement === part("cancel")) part("run").focus();
    part("running").hidden = state !== "running";
  }

  // A batch can take many seconds, and the clock shows that the work goes on.
  function showElapsed() {
    part("elapsed").textContent = `${Math.floor((performance.now() - startedMs) / 1000)} s`;
    clearTimeout(clock);
    if (simulator.isRunning) clock = setTimeout(showElapsed, 1000);
  }

  function showProgress({ done, total }) {
    setState("running", `Simulating. Seeds done: ${done} of ${total}.`);
    Object.assign(part("progress"), { max: total, value: done });
  }

  function showAnswer(answer) {
    if (answer.error) {
      Results.hide();
      return setState("error", `Error: ${answer.error}`);
    }
    Results.show(answer);
    setState("idle", answer.headline);
  }

  const presetOf = (choices) => data.presets.find((each) => form.isSame(each.choices, choices));

  function markPreset(preset) {
    presetButtons.forEach((button, index) => (button.ariaPressed = data.presets[index] === preset));
  }

  const showChanged = () => setState("changed", "The settings have changed. Press Run.");

  function simulate(choices) {
    isEditedSinceRun = false;
    markPreset(presetOf(choices));
    if (!simulator) {
      Results.hide();
      return setState("error", "Only the presets can be shown here. The note below them says why.");
    }
    const loading = `Loading Python, which is a download of ${data.simulator.megabytes} MB the first time.`;
    setState("running", simulator.isLoaded ? "Simulating." : loading);
    part("progress").removeAttribute("value");
    simulator.run(choices, showProgress, (answer) => {
      showAnswer(answer);
      if (isEditedSinceRun) showChanged();
    });
    startedMs = performance.now();
    showElapsed();
  }

  // A preset's result comes with the page. Any other choices have to be simulated.
  function open(choices) {
    simulator?.cancel();
    form.fill(choices);
    const preset = presetOf(choices);
    if (!preset) return simulate(choices);
    markPreset(preset);
    showAnswer(preset.result);
  }

  presetButtons.forEach((button, index) =>
    button.addEventListener("click", () => {
      Address.write(data.presets[index].choices);
      open(data.presets[index].choices);
    }),
  );

  part("form").addEventListener("submit", (event) => {
    event.preventDefault();
    if (simulator?.isRunning && !isEditedSinceRun) return;
    simulator?.cancel();
    const choices = form.read();
    Address.write(choices);
    // Where it can, Run simulates even a preset, so that the reader sees it hold.
    (simulator ? simulate : open)(choices);
  });

  part("cancel").addEventListener("click", () => {
    simulator.cancel();
    setState("changed", "Cancelled.");
  });

  part("form").addEventListener("input", () => {
    markPreset(null);
    isEditedSinceRun = true;
    if (!simulator?.isRunning) showChanged();
  });

  if (data.simulator) part("from-file").hidden = !isFile;
  Address.follow(open);
})();
