// The official TypeScript client: lists the tools, repairs a handoff, waits for a person, and prints what it saw.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const client = new Client({ name: "test", version: "1" });
const requestInit = { headers: { Authorization: `Bearer ${process.env.HANDRAIL_KEY}` } };
await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", process.env.HANDRAIL_URL), { requestInit }));
const call = (name, input) => client.callTool({ name, arguments: input });

const handoff = { task_ref: "SUP-1", from: "researcher", to: "drafter", completed: ["Read the terms"] };
const tools = (await client.listTools()).tools.map((tool) => tool.name);
const incomplete = await call("hand_off", handoff);
let result = await call("hand_off", { ...handoff, allowed_next_action: "Draft clause 4", wait_seconds: 0 });
while (result.structuredContent.status === "pending") {
  result = await call("wait", { handoff_id: result.structuredContent.handoff_id });
}
const briefing = await call("get_briefing", { task_ref: "SUP-1" });
const prompt = await client.getPrompt({ name: "pick_up_task", arguments: { task_ref: "SUP-1" } });
const note = { task_ref: "SUP-1", from: "drafter", summary: "Halfway" };
const notes = [await call("save_note", note), await call("save_note", note)];
notes.push(await call("save_note", { ...note, idempotency_key: "again" }));
await client.close();
console.log(JSON.stringify({ tools, incomplete, result, briefing, prompt, notes }));
