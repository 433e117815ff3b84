// A known answer that a device must give before its subgroup operations are trusted.

import type { Context } from "./context.js";
import { Job } from "./job.js";
import { Player } from "./plan.js";
import { loadPrimitives } from "./planner.js";

/** As `SelfTest::WORDS` in Rust. */
const ANSWER_WORDS = 4096;

/** It also fails where the browser has subgroups, but not yet the built-in values that number them. */
export async function passesSelfTest(context: Context): Promise<boolean> {
  const planner = await loadPrimitives();
  try {
    await Job.with(context, async (job) => {
      const { answers } = await job.run(Player.build(context, planner, "selfTest"), () => ({
        answers: job.blank(4 * ANSWER_WORDS),
      }));
      planner.checkSelfTest(await job.downloadWords(answers));
    });
    return true;
  } catch (error) {
    context.checkNotLost();
    console.warn(`upsweep does without subgroups: with them, ${(error as Error).message}`);
    return false;
  }
}
