// Runs this package's own Python in a Web Worker, so that the page stays responsive.
import { loadPyodide } from "./pyodide.mjs";

let started; // a promise of Python's `answer`

async function download(name) {
  // Asking whether a file has changed keeps an earlier build's engine from answering.
  const response = await fetch(name, { cache: "no-cache" });
  if (!response.ok) throw new Error(`the book has no file ${name}`);
  return response.arrayBuffer();
}

async function start(archives) {
  // Pyodide would wait for ever if this file failed to arrive, so it is put in the cache first.
  const loading = download("pyodide.asm.wasm").then(() => loadPyodide());
  const [python, ...downloaded] = await Promise.all([loading, ...archives.map(download)]);
  const extractDir = python.runPython("import site; site.getsitepackages()[0]");
  for (const archive of downloaded) python.unpackArchive(archive, "zip", { extractDir });
  return python.pyimport("joulie_repro.browser.display").answer;
}

onmessage = async ({ data: { archives, choices } }) => {
  try {
    const answer = await (started ??= start(archives));
    const report = (done, total) => postMessage({ progress: { done, total } });
    postMessage({ answer: JSON.parse(answer(JSON.stringify(choices), report)) });
  } catch (error) {
    // A Python traceback ends with its cause.
    postMessage({ failure: String(error.message).trim().split("\n").at(-1) });
  }
};
