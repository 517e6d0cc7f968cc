// Paths are from the top of the tree, where `make check-page` runs ESLint.
import js from '@eslint/js';
import globals from 'globals';

export default [
  {ignores: ['handlers/page/chart.js', '**/node_modules']},
  js.configs.recommended,
  {
    languageOptions: {globals: {...globals.browser, Chart: 'readonly'}},
    rules: {
      'eqeqeq': 'error',
      'no-unused-vars': ['error', {argsIgnorePattern: '^_'}],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {files: ['tests/page/**'], languageOptions: {globals: globals.node}},
];
