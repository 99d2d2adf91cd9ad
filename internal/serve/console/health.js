// The heading and the tiles: a session's state, its SLO, its agents and its chain.

const alertTones = { ok: "good", warning: "warn", critical: "bad" };
const stateTones = { active: "good", stopped: "bad", ended: "plain" };

const heading = (title, aside) => element("div.heading", element("h2", title), aside);

function passRate(checks, failed, aside) {
  // Rounding down keeps one failure among thousands from reading as 100%.
  const rate = checks > 0 ? `${Math.floor((1000 * (checks - failed)) / checks) / 10}%` : "–";
  return element("p.figure", rate, element("span.soft", `of ${counted(checks, "check")} passed`, aside));
}

function drawSession(status) {
  fill(byId("title"), status.id);
  fill(byId("badges"), badge(stateTones[status.state], status.state), status.autonomous && badge("warn", "autonomous"));
  fill(byId("subtitle"), element("code", spelledOut(status.workspace)), " · started ", clock(status.started));
  const { checkpoint: stop, slo } = status;
  byId("stop").hidden = !stop;
  if (stop) {
    fill(byId("stop-title"), { escalation: "Stopped after repeated bad turns", "circuit-breaker": "Stopped by the circuit breaker" }[stop.cause] ?? "Ended");
    fill(byId("stop-why"), spelledOut(stop.message), element("span.soft", ` · checkpoint at entry ${stop.log_seq}, `), clock(stop.at));
  }
  const burn = (window) => `${window.burn_rate.toFixed(1)}× over ${span(window.window_seconds)}`;
  const tooFew = slo.alert === "ok" && slo.warning.checks < slo.min_samples;
  fill(byId("slo"), heading("SLO", tooFew ? badge("plain", `alerts from ${slo.min_samples} checks`) : badge(alertTones[slo.alert], slo.alert)),
    passRate(slo.checks, slo.failed, ` · target ${slo.target}%`),
    checksChart(slo.history, slo.warning.window_seconds, `burn ${burn(slo.warning)}, ${burn(slo.critical)}`));
  fill(byId("agents"), heading("Agents"), element("p.figure", String(status.agents.length)), element("div.facts",
    status.agents.map((agent) => {
      const strikes = Math.max(agent.bad_turns.in_a_row, agent.bad_turns.in_window);
      return fact(element("strong", agent.name), [`ring ${agent.ring}`, strikes > 0 ? ` · ${counted(strikes, "bad turn")}` : ` · trust ${agent.trust}`]);
    }),
    fact("Circuit breaker", status.breaker.state),
    status.auto_mode.off && fact("Auto mode", `stopped after ${counted(status.auto_mode.total, "block")}`)));
}

function drawOverview(sessions) {
  const inState = (state) => sessions.filter((session) => session.state === state).length;
  const total = (field) => sessions.reduce((sum, session) => sum + session[field], 0);
  fill(byId("title"), "All activity");
  fill(byId("badges"), inState("stopped") > 0 && badge("bad", `${counted(inState("stopped"), "session")} stopped`));
  fill(byId("subtitle"), "Every workspace, and runs with no named session too");
  byId("stop").hidden = true;
  fill(byId("slo"), heading("SLO, all named sessions"), passRate(total("checks"), total("failed")),
    checksChart(sessions.flatMap((session) => session.recent ?? []), 3600, "checks a minute"));
  fill(byId("agents"), heading("Sessions"), element("p.figure", String(sessions.length)),
    element("div.facts", fact("Active", String(inState("active"))), fact("Stopped", String(inState("stopped"))), fact("Ended", String(inState("ended")))));
}

function drawChain({ ok, logs }) {
  const entries = logs.reduce((sum, log) => sum + log.entries, 0);
  const broken = logs.filter((log) => log.fault);
  fill(byId("chain"), element(`p.figure.${ok ? "good" : "bad"}`, ok ? "Intact" : "Broken"), element("div.facts",
    broken.map(({ path, fault }) => element("p", element("strong", spelledOut(baseName(path)), fault.line > 0 && `, line ${fault.line}`, ": "), spelledOut(fault.problem))),
    ok && [
      fact("Entries", entries.toLocaleString()),
      logs.length === 1 ? fact("Tip", element("code", logs[0].tip.slice(0, 12))) : fact("Logs", logs.length.toLocaleString()),
    ],
    logs.some((log) => log.torn_line) && fact("Last line", "torn"),
    fact("Verified", clock(new Date().toISOString()))));
}

function drawNoChain(why) {
  fill(byId("chain"), element("p.figure.plain", "–"), element("p.soft", spelledOut(why)));
}
