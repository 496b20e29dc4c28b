export { modelControl } from "./_control.ts";
export { MODEL_FAULTS } from "./_faults.ts";
export { Models } from "./_models.ts";
export { MODEL_ROUTES } from "./_routes.ts";
export { CHOICES, MODEL_SETTINGS } from "./_settings.ts";
export { scriptsIn } from "./scripts/_parse_scripts.ts";
