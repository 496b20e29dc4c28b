// What the model says in the demo. Its turns are functions of the call, so that the demo follows any request.
import type { ModelCall, Script, ScriptTurn } from "../emulator/mod.ts";

const ORDER_ID = /\b[a-z]-\d+\b/i;

function findOrder({ lastUserText }: ModelCall): ScriptTurn {
  return { toolUse: { name: "find_order", input: { orderId: ORDER_ID.exec(lastUserText)![0].toUpperCase() } } };
}

function startReturn({ lastUserText, toolResults: [found] }: ModelCall): ScriptTurn {
  if (found!.isError) return { text: "I cannot find that order. Could you check its number?" };
  const { orderId, status, items } = JSON.parse(found!.text);

  // An item is meant when the request has its noun: "Blue mug" is a mug, and "Kettle, 1 l" a kettle.
  const skus = (items as { sku: string; name: string }[])
    .filter(({ name }) => lastUserText.toLowerCase().includes(name.toLowerCase().split(",")[0]!.split(" ").at(-1)!))
    .map(({ sku }) => sku);
  if (skus.length === 0) return { text: `Order ${orderId} is ${status}. Which item can I help with?` };

  const damaged = /broke|crack|chip|damage/i.test(lastUserText);
  const reason = damaged ? "damaged" : /wrong/i.test(lastUserText) ? "wrong_item" : "changed_mind";
  return { toolUse: { name: "start_return", input: { orderId, skus, reason } } };
}

function confirm({ toolResults: [started] }: ModelCall): ScriptTurn {
  if (started!.isError) return { text: `I am sorry: ${started!.text}` };
  const { returnId, refundCents } = JSON.parse(started!.text);
  return { text: `Your return ${returnId} is open, and we will refund $${(refundCents / 100).toFixed(2)}.` };
}

const scripts: Script[] = [
  { id: "return", match: { lastUserText: ORDER_ID }, turns: [findOrder, startReturn, confirm] },
  { id: "ask-for-order", turns: [{ text: "Gladly. What is your order number?" }] },
];
export default scripts;
