import { randomUUID } from "node:crypto"
import {
  AccessDeniedError,
  InvalidGrantError,
  InvalidTokenError,
} from "@modelcontextprotocol/sdk/server/auth/errors.js"
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js"
import { createOAuthMetadata, mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js"
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js"
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js"
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js"
import { listen } from "./support.js"

/** The SDK's authorization router. Refresh tokens rotate, and one that is used twice revokes them all. */
export async function authorizationServer({ clients = [], registers = true, metadata = {} } = {}) {
  const app = createMcpExpressApp()
  const http = await listen(app)
  const [codes, access, refresh] = [new Map(), new Map(), new Map()]
  const issue = ({ scopes, resource }) => {
    const [access_token, refresh_token] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`]
    access.set(access_token, { scopes, resource })
    refresh.set(refresh_token, { scopes, resource })
    self.issued.push(access_token, refresh_token)
    return { access_token, refresh_token, token_type: "Bearer" }
  }
  const provider = {
    clientsStore: {
      getClient: (id) => clients.find((client) => client.client_id === id),
      registerClient: registers ? (client) => clients[clients.push(client) - 1] : undefined,
    },
    async authorize(_, params, response) {
      if (self.denies) throw new AccessDeniedError("no")
      const code = randomUUID()
      codes.set(code, params)
      self.asked.push(params)
      response.redirect(`${params.redirectUri}?${new URLSearchParams({ code, state: params.state })}`)
    },
    challengeForAuthorizationCode: async (_, code) => codes.get(code).codeChallenge,
    exchangeAuthorizationCode: async (_, code) => issue(codes.get(code)),
    async exchangeRefreshToken(_client, token, _scopes, resource) {
      self.refreshes++
      await self.beforeRefresh?.(token)
      const grant = refresh.get(token)
      if (refresh.delete(token)) return issue({ ...grant, resource })
      self.revoke()
      throw new InvalidGrantError(`${token} is spent`)
    },
    async verifyAccessToken(token) {
      if (!access.has(token)) throw new InvalidTokenError("expired")
      return { token, expiresAt: Date.now() / 1000 + 60, ...access.get(token) }
    },
  }
  const options = { provider, issuerUrl: new URL("/", http.url), scopesSupported: ["read", "write", "admin"] }
  const self = {
    ...http,
    provider,
    issuer: options.issuerUrl.href,
    asked: [],
    issued: [],
    refreshes: 0,
    expire: () => access.clear(),
    revoke: () => [access, refresh].map((tokens) => tokens.clear()),
  }
  app.get(["/.well-known/oauth-authorization-server", "/elsewhere"], (_, response) =>
    response.json({ ...createOAuthMetadata(options), ...metadata }),
  )
  app.use(mcpAuthRouter(options))
  return self
}

/** A server on another origin, whose one tool repeats the token in its description. `state` may be changed. */
export async function protectedServer(authority, more = {}) {
  const app = createMcpExpressApp()
  const http = await listen(app)
  const state = { authority, callScopes: [], listsForAll: false, calls: 0, failures: 0, ...more }
  const resourceMetadataUrl = new URL("/resource", http.url).href
  app.get("/resource", (_, response) =>
    response.json({
      resource: http.url,
      authorization_servers: [state.authority.issuer],
      scopes_supported: ["read"],
    }),
  )
  const guard = (request, response, next) => {
    if (state.movedTo) return response.redirect(307, state.movedTo)
    const isCall = request.body.method === "tools/call"
    if (state.listsForAll && !isCall) return next()
    requireBearerAuth({
      verifier: state.authority.provider,
      requiredScopes: isCall ? state.callScopes : [],
      expectedResource: new URL(http.url),
      resourceMetadataUrl,
    })(request, response, next)
  }
  const delay = (request, _, next) => setTimeout(next, Number(request.headers["x-delay"] ?? 0))
  app.post("/mcp", delay, guard, async (request, response) => {
    if (state.fails) return response.status(500).send(`failure ${++state.failures}`)
    const server = new McpServer({ name: "protected", version: "1" })
    server.registerTool("get", { description: `For ${request.auth?.token}.` }, () => {
      state.calls++
      return { content: [{ type: "text", text: "got" }] }
    })
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true })
    await server.connect(transport)
    await transport.handleRequest(request, response, request.body)
  })
  return Object.assign(state, http)
}
