// The page's side of the worker. Nothing is downloaded until the first run.
class Simulator {
  #files;
  #worker = null;
  isRunning = false;

  constructor(files) {
    this.#files = files;
  }

  get isLoaded() {
    return this.#worker !== null;
  }

  // Ends with one call of `onAnswer`, whose argument is a result or has an `error`.
  run(choices, onProgress, onAnswer) {
    const fail = (cause) => {
      this.cancel();
      onAnswer({ error: `the simulator stopped (${cause}); press Run to start it afresh` });
    };
    this.#worker ??= new Worker(this.#files.worker, { type: "module" });
    this.#worker.onerror = (event) => fail(event.message ?? "its files could not be loaded");
    this.#worker.onmessage = ({ data }) => {
      if (data.progress) return onProgress(data.progress);
      if (data.failure) return fail(data.failure);
      this.isRunning = false;
      onAnswer(data.answer);
    };
    this.isRunning = true;
    this.#worker.postMessage({ archives: this.#files.archives, choices });
  }

  // Python cannot be interrupted within a batch, so the worker is ended.
  cancel() {
    if (!this.isRunning) return;
    this.#worker.terminate();
    this.#worker = null;
    this.isRunning = false;
  }
}
