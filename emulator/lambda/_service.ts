export { executionControl, Executions } from "./_executions.ts";
export { EXECUTION_FAULTS } from "./_faults.ts";
export { EXECUTION_ROUTES } from "./_routes.ts";
