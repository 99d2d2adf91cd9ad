// Drives `jail mcp` with the official client, and prints what it got as JSON.
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const [jail, url, longCommand] = process.argv.slice(2);

async function main() {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: jail, args: ["mcp", "--allow-domain", new URL(url).host] }));
  const tools = (await client.listTools()).tools.map((tool) => tool.name).sort();

  const results = [];
  for (const [name, args] of [
    ["write_file", { path: "a.txt", content: "hello" }],
    ["shell_run", { command: "tr a-z A-Z < a.txt" }],
    ["read_file", { path: "a.txt" }],
    ["list_files", { path: "." }],
    ["delete_file", { path: "a.txt" }],
    ["http_request", { url }],
    ["read_file", { path: "~/.ssh/id_ed25519" }],
  ]) {
    results.push(await client.callTool({ name, arguments: args }));
  }

  const errors = [];
  const keep = (error) => errors.push(error.message);
  await client.callTool({ name: "no_such_tool", arguments: {} }).catch(keep);
  await client.callTool({ name: "shell_run", arguments: { command: longCommand } }, { timeout: 500 }).catch(keep);
  await client.close();
  console.log(JSON.stringify({ tools, results, errors }));
}

main();
