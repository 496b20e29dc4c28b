export { SESSION_SETTINGS, sessionControl } from "./_session_control.ts";
export { SESSION_FAULTS } from "./_session_faults.ts";
export { SESSION_ROUTES } from "./_session_routes.ts";
export { Sessions } from "./_sessions.ts";
