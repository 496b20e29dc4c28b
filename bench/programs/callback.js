import { LambdaClient, SendDurableExecutionCallbackSuccessCommand } from "@aws-sdk/client-lambda";

const client = new LambdaClient();
await client.send(new SendDurableExecutionCallbackSuccessCommand({ CallbackId: "id", Result: "{}" }));
client.destroy();
