import { type Agent, findProblem, toModuleUrl } from "./_agent.ts";
import { createLocalInstance, type InstanceFactory } from "./_instance.ts";
import { ThreadInstance } from "./_thread_instance.ts";
import type { AgentcoreWorkerOptions } from "./worker_options.ts";

/** Checks a worker's options, and decides where its handler runs. */
export function toInstanceFactory<TInput>(options: AgentcoreWorkerOptions<TInput>): InstanceFactory {
  const { module, handler, input, fallback } = options as Agent & { module?: string | URL };
  if (module === undefined) {
    const problem = findProblem({ handler, input, fallback });
    if (problem) throw new TypeError(`Cannot create the worker: ${problem}`);
    return () => createLocalInstance({ handler, input, fallback });
  }
  if ([handler, input, fallback].some(Boolean)) {
    throw new TypeError(
      'Cannot create the worker: "handler", "input" and "fallback" cannot reach the thread of "module"; export them from it',
    );
  }
  const url = toModuleUrl(module);
  return (logger) => new ThreadInstance(url, logger);
}
