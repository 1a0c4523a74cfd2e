// Put here by `hermes-dial install`. Hermes runs this file with Node, as it would run its own UI.
"use strict";
const { existsSync } = require("node:fs");
const path = require("node:path");
const { python, app, former } = require("../package.json");
const env = process.env;

function findInk() {
  const root = env.HERMES_PYTHON_SRC_ROOT || ".";
  const places = former ? [`${former}/dist/entry.js`] : [];
  return [...places, `${root}/hermes_cli/tui_dist/entry.js`, `${root}/ui-tui/dist/entry.js`].find(existsSync);
}

function become(argv, cwd) {
  process.chdir(cwd);
  env.PWD = cwd;
  if (process.execve) process.execve(argv[0], argv, env); // from Node 22.15; frees Node's memory
  // The terminal sends these two to the child as well, and Node must outlive it.
  for (const signal of ["SIGINT", "SIGQUIT"]) process.on(signal, () => {});
  for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
  const child = require("node:child_process").spawn(argv[0], argv.slice(1), { stdio: "inherit" });
  child.on("error", (error) => fail(`Cannot start ${argv[0]}: ${error.code}`));
  child.on("exit", (code, signal) => process.exit(code ?? 128 + require("node:os").constants.signals[signal]));
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

const installed = existsSync(python) && existsSync(app);
const gone = `hermes-dial is no longer at ${app}. Install it again, or remove HERMES_TUI_DIR from Hermes's .env.`;
// The dashboard's Chat tab is wired to Ink, so it gets Ink wherever there is one.
const ink = (!installed || env.HERMES_TUI_DASHBOARD === "1" || env.HERMES_DIAL_INK === "1") && findInk();

if (ink) {
  if (!installed) console.error(gone);
  become([process.execPath, ...process.execArgv, ink], path.dirname(ink));
} else if (installed) {
  // Hermes has chosen the profile already. If it is the default one, `active_profile` must not overrule that.
  const inProfile = path.basename(path.dirname(env.HERMES_HOME || "")) === "profiles";
  // -E and -P keep Hermes's PYTHONPATH and the user's folder away from our imports.
  become([python, "-E", "-P", "-m", "tui", ...(inProfile ? [] : ["-p", "default"])], env.HERMES_CWD || env.HOME);
} else {
  fail(gone);
}
