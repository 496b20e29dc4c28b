import process from "node:process";
import { BedrockAgentCoreApp } from "bedrock-agentcore/runtime";

const app = new BedrockAgentCoreApp({ invocationHandler: { process: (input) => input } });
app.run({ port: Number(process.argv[2]), host: "127.0.0.1" });
