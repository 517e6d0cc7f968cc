// The page's views, one a line.
import {show as showCompare} from './compare.js';
import {show as showJob} from './jobs/job.js';
import {show as showJobs} from './jobs/list.js';
import {startRouter} from './router.js';
import {show as showSubmit} from './submit/form.js';
import {show as showTrends} from './trends.js';

startRouter(/** @type {HTMLElement} */ (document.querySelector('main')), [
  ['/', 'New job', showSubmit],
  ['/jobs', 'Jobs', showJobs],
  ['/jobs/:id', 'Job', showJob],
  ['/jobs/:id/:tab', 'Job', showJob],
  ['/compare', 'Compare', showCompare],
  ['/trends', 'Trends', showTrends],
]);
