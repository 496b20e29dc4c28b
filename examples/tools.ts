// The tools of a small shop's support agent. Nothing here depends on which surface calls them.
import { z } from "zod";
import { defineTool, ToolError } from "../tool/mod.ts";

interface Order {
  status: "shipped" | "delivered";
  shippingCents: number;
  items: { sku: string; name: string; quantity: number; priceCents: number; returnable: boolean }[];
}

const ORDERS = new Map<string, Order>([
  ["A-1042", {
    status: "delivered",
    shippingCents: 495,
    items: [
      { sku: "MUG-BLUE", name: "Blue mug", quantity: 2, priceCents: 1400, returnable: true },
      { sku: "POT-IRON", name: "Cast-iron teapot", quantity: 1, priceCents: 4200, returnable: true },
      { sku: "TEA-SENCHA", name: "Sencha, 100 g", quantity: 1, priceCents: 950, returnable: false },
    ],
  }],
  ["A-1043", {
    status: "shipped",
    shippingCents: 0,
    items: [{ sku: "KETTLE-1L", name: "Kettle, 1 l", quantity: 1, priceCents: 6900, returnable: true }],
  }],
]);

const orderId = z.string().describe("The order number, such as A-1042");

function orderOf(id: string): Order {
  const order = ORDERS.get(id);
  if (!order) throw new ToolError(`There is no order ${id}. Ask the customer to check the number.`);
  return order;
}

export const findOrder = defineTool({
  name: "find_order",
  description: "Looks up an order: its status, its items, and which of them can be returned.",
  input: z.object({ orderId }),
  run: ({ orderId }) => ({ orderId, ...orderOf(orderId) }),
});

export const startReturn = defineTool({
  name: "start_return",
  description: "Starts the return of items from a delivered order, and gives the refund.",
  input: z.object({
    orderId,
    skus: z.array(z.string()).min(1).describe("The SKUs to return, from find_order"),
    reason: z.enum(["damaged", "wrong_item", "changed_mind"]).describe("Why the customer is returning them"),
  }),
  run({ orderId, skus, reason }) {
    const order = orderOf(orderId);
    if (order.status !== "delivered") throw new ToolError(`Order ${orderId} cannot be returned before it arrives.`);

    const items = [...new Set(skus)].map((sku) => {
      const item = order.items.find((item) => item.sku === sku);
      if (!item) throw new ToolError(`Order ${orderId} has no item ${sku}.`);
      if (!item.returnable) throw new ToolError(`${item.name} (${sku}) cannot be returned.`);
      return item;
    });

    // The shop refunds the shipping too when the fault is its own.
    const shippingCents = reason === "changed_mind" ? 0 : order.shippingCents;
    const refundCents = items.reduce((sum, item) => sum + item.quantity * item.priceCents, shippingCents);
    return { returnId: `R-${orderId}`, skus: items.map((item) => item.sku), refundCents };
  },
});

export const tools = [findOrder, startReturn];
