# The example's agent under Deno, for AgentCore Runtime. From the root of the repository:
#   docker build --platform linux/arm64 --file examples/Dockerfile --tag tea-shop .
FROM denoland/deno:2.9.6

WORKDIR /app
COPY . .
USER deno

# Every package in deno.lock goes into the image, so that a cold start downloads nothing.
RUN deno cache --frozen --node-modules-dir=none worker/main.ts examples/agent.ts

EXPOSE 8080
CMD ["deno", "run", "--cached-only", "--frozen", "--node-modules-dir=none", \
  "--allow-net", "--allow-env", "--allow-read", "--allow-sys", \
  "worker/main.ts", "--host", "0.0.0.0", "examples/agent.ts"]
