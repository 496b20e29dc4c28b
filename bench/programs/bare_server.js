// The ceiling for any server: it parses the call, and sends a fixed answer.
import { createServer } from "node:http";
import process from "node:process";

createServer((request, response) => {
  let body = "";
  request.on("data", (chunk) => body += chunk).on("end", () => {
    const [{ role }] = JSON.parse(body).messages;
    response.end(JSON.stringify({ role, text: "Your order is on its way." }));
  });
}).listen(Number(process.argv[2]), "127.0.0.1");
