// Written by 'jail init opencode'; 'jail init --undo opencode' removes it.
// It puts each tool call, and its result, to 'jail hook opencode'.
import { spawn } from "node:child_process"

const program = "PROGRAM"

// Anything but a clean answer is thrown, which stops the call.
function ask(event) {
  return new Promise((resolve, reject) => {
    const hook = spawn(program, ["hook", "opencode"])
    let answer = ""
    let complaint = ""
    hook.stdout.setEncoding("utf8").on("data", (text) => (answer += text))
    hook.stderr.setEncoding("utf8").on("data", (text) => (complaint += text))
    hook.on("error", (error) => reject(new Error(`jail: refused, since the hook failed: ${error.message}`)))
    hook.on("close", (status) => (status === 0 ? resolve(answer) : reject(new Error(complaint || "jail: refused, since the hook failed"))))
    hook.stdin.on("error", () => {}).end(JSON.stringify(event))
  }).then((answer) => JSON.parse(answer || "{}").hookSpecificOutput ?? {})
}

export const Jail = async ({ directory }) => {
  let settings
  const event = (name, call, args) => ({
    hook_event_name: name,
    session_id: call.sessionID,
    cwd: directory,
    shell: settings?.shell,
    tool_name: call.tool,
    tool_input: args,
  })
  return {
    config: async (merged) => {
      settings = merged
    },
    "shell.env": async (call, { env }) => {
      if (!call.sessionID) return
      env.JAIL_SESSION = process.env.JAIL_SESSION || `opencode-${call.sessionID}`
      env.JAIL_AGENT = process.env.JAIL_AGENT || "opencode"
    },
    "tool.execute.before": async (call, { args }) => {
      const answer = await ask(event("PreToolUse", call, args))
      if (answer.permissionDecision) throw new Error(answer.permissionDecisionReason)
      Object.assign(args, answer.updatedInput)
    },
    "tool.execute.after": async (call, result) => {
      if (!result) return
      // An MCP server's result has content in the place of output.
      const key = "output" in result ? "output" : "content"
      const answer = await ask({ ...event("PostToolUse", call, call.args), tool_response: result[key] })
      if (answer.updatedToolOutput) result[key] = answer.updatedToolOutput
      if (answer.additionalContext && key === "output") result.output += `\n${answer.additionalContext}`
    },
  }
}
