import type { S3Options } from '../../model/location.ts';

/** How to reach S3, by the variables that the AWS tools read. One that is set but empty counts as unset. */
export function s3OptionsIn(env: NodeJS.ProcessEnv): S3Options {
  const first = (...names: string[]) => names.map((name) => env[name]).find((value) => value);
  const [accessKeyId, secretAccessKey] = [first('AWS_ACCESS_KEY_ID'), first('AWS_SECRET_ACCESS_KEY')];
  const sessionToken = first('AWS_SESSION_TOKEN');
  return {
    endpoint: first('AWS_ENDPOINT_URL_S3', 'AWS_ENDPOINT_URL'),
    region: first('AWS_REGION', 'AWS_DEFAULT_REGION'),
    credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
  };
}
