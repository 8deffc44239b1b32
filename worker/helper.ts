import { serve } from '../src/client/web-worker.ts';
import { helper } from '../src/engine/helper.ts';

serve(helper);
