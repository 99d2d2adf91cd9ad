// The prompts that wait for a person.

const answers = [
  { answer: "once", key: "y", label: "Allow once", style: ".primary" },
  { answer: "session", key: "s", label: "Allow for the session", style: "" },
  { answer: "always", key: "a", label: "Always allow", style: "" },
];

const wishes = {
  shell_run: "run a command", unsandboxed: "run a command with no sandbox", connect: "connect to a host",
  read_file: "read a file", list_files: "list a folder", write_file: "write a file", delete_file: "delete a file",
  http_request: "make a request", send_message: "send a message",
};

// A click aimed at one prompt must not approve another that has taken its place.
const armingDelay = 600;
let arming;

function showPrompts(prompts) {
  const list = byId("prompts");
  const before = [...list.children].map((card) => card.dataset.key);
  reconcile(list, prompts, (prompt) => prompt.id, promptCard);
  const moved = prompts.filter((prompt, i) => before[i] !== prompt.id).map((prompt) => prompt.id);
  if (moved.length > 0) {
    for (const card of list.children) {
      if (moved.includes(card.dataset.key)) card.querySelectorAll("[data-allows]").forEach((button) => { button.disabled = true; });
    }
    clearTimeout(arming);
    arming = setTimeout(() => list.querySelectorAll("[data-allows]").forEach((button) => { button.disabled = false; }), armingDelay);
  }
  byId("waiting").hidden = byId("call").hidden = prompts.length === 0;
  fill(byId("waiting-title"), `${prompts.length} waiting for you`);
  fill(byId("call"), `${prompts.length} waiting`, element("kbd", "j"));
  document.title = prompts.length > 0 ? `(${prompts.length}) jail` : "jail";
}

function promptCard(prompt) {
  const { agent, session } = identify(prompt.agent);
  const isMessage = prompt.tool === "send_message";
  const offered = answers.slice(0, answers.findIndex(({ answer }) => answer === prompt.widest) + 1);
  const button = ({ answer, key, label, style }) => {
    const node = element(`button${style}`, label, element("kbd", key));
    Object.assign(node.dataset, { shortcut: key }, answer !== "deny" && { allows: answer });
    return withProperties(node, { ariaKeyShortcuts: key, onclick: () => post(`/v1/prompts/${prompt.id}`, { answer }).catch(showProblem) });
  };
  const whole = !isMessage && !prompt.parts.some((part) => part.text === prompt.subject);
  return withProperties(element("article.card.prompt",
    element("div.heading",
      element("span", element("strong", spelledOut(agent)), " wants to ", wishes[prompt.tool] ?? ["use ", spelledOut(prompt.tool)],
        isMessage && [" to ", element("strong", spelledOut(prompt.subject))]),
      session && badge("plain", spelledOut(session)),
      prompt.outside && badge("bad", "reaches outside the sandbox"),
      prompt.dir && element("span.soft", "in ", element("code", spelledOut(prompt.dir))),
      clock(prompt.asked)),
    whole && element("pre.whole", spelledOut(prompt.subject)),
    prompt.parts.map((part) => element("div", element("pre.part", spelledOut(part.text)), element("p", spelledOut(part.why)))),
    element("div.answers",
      offered.map((offer) => button(isMessage && offer.answer === "once" ? { ...offer, label: "Deliver" } : offer)),
      prompt.widest === "always" && element("span.soft", "saves ", element("code", spelledOut((prompt.rules ?? []).join(", ")))),
      offered.length === 0 && element("span.soft", "Only the owner can approve this."),
      button({ answer: "deny", key: "n", label: "Deny", style: ".danger" })),
  ), { tabIndex: -1, ariaLabel: `Prompt from ${agent}` });
}

const selectedPrompt = () => document.activeElement.closest(".prompt");

function selectPrompt(step) {
  const cards = [...byId("prompts").children];
  const at = cards.indexOf(selectedPrompt());
  cards[at < 0 ? 0 : Math.max(0, Math.min(cards.length - 1, at + step))]?.focus();
}

// A key answers only the prompt that the person has selected.
const answerSelected = (key) => selectedPrompt()?.querySelector(`[data-shortcut="${key}"]`)?.click();
