// The official TypeScript client signs in: prints the page to open, reads the callback's address, and calls a tool.
import { once } from "node:events";
import { auth, Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const serverUrl = new URL("/mcp", process.env.HANDRAIL_URL);
const redirectUrl = "cursor://editor.mcp/oauth/callback";
const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "Editor", redirect_uris: [redirectUrl] },
  redirectToAuthorization: (url) => console.log(url.href),
};
for (const name of ["ClientInformation", "Tokens", "CodeVerifier", "DiscoveryState"]) {
  authProvider[`save${name}`] = (value) => void (kept[name] = value);
  authProvider[name[0].toLowerCase() + name.slice(1)] = () => kept[name];
}

await auth(authProvider, { serverUrl });
const answer = new URL(String(await once(process.stdin, "data"))).searchParams;
await auth(authProvider, { serverUrl, authorizationCode: answer.get("code"), iss: answer.get("iss") });

// As if an hour had passed, so that the client must refresh.
kept.Tokens.access_token += "0";
const client = new Client({ name: "test", version: "1" });
await client.connect(new StreamableHTTPClientTransport(serverUrl, { authProvider }));
await client.callTool({ name: "save_note", arguments: { summary: "Halfway" } });
await client.close();
