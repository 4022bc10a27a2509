// An OpenID provider on loopback, over TLS. Its one argument is a JSON object with the names below.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";

import Provider from "oidc-provider";

const { pem, client, accounts, clientAuthMethods, otherClients = [] } = JSON.parse(process.argv[2]);
const server = createServer({ key: readFileSync(pem), cert: readFileSync(pem) });

server.listen(0, "127.0.0.1", () => {
  const issuer = `https://localhost:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [client, ...otherClients.map((other) => ({ ...client, ...other }))],
    ...(clientAuthMethods && { clientAuthMethods }),
    claims: { email: ["email", "email_verified"], profile: ["name", "preferred_username"] },
    pkce: { required: () => true },
    findAccount: (context, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  });
  // oidc-provider takes a secret either way. Stricter providers hold a client to the method that it registered.
  const { compareClientSecret } = provider.Client.prototype;
  provider.Client.prototype.compareClientSecret = function (secret) {
    const used = Provider.ctx.headers.authorization ? "client_secret_basic" : "client_secret_post";
    return used === this.clientAuthMethod && compareClientSecret.call(this, secret);
  };
  // Its built-in sign-in pages would load a font from the internet.
  provider.use(async (context, next) => {
    await next();
    if (typeof context.body === "string") context.body = context.body.replace(/@import url\(.*?\);/g, "");
  });
  server.on("request", provider.callback());
  console.log(`The issuer is ${issuer}`);
});
