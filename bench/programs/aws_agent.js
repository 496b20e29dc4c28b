import process from "node:process";
import { BedrockAgentCoreApp } from "bedrock-agentcore/runtime";

// Fastify warns of an option that the peer sets, and Deno ignores NODE_NO_WARNINGS.
process.emitWarning = () => {};

const app = new BedrockAgentCoreApp({ invocationHandler: { process: (input) => input } });
app.run({ port: Number(process.argv[2]), host: "127.0.0.1" });
