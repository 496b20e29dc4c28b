#!/usr/bin/env node
/**
 * The `bedrock-emulator` program. `--help` lists its commands.
 *
 * @module
 */
import process from "node:process";
import { cli } from "./cli/_cli.ts";

process.exitCode = await cli(process.argv.slice(2));
