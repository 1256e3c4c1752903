type AwsKeys = { accessKeyId: string; secretAccessKey: string; sessionToken?: string; region: string }

/** An API key, AWS keys to sign with, or nothing. */
export type Credential = string | AwsKeys | null

/** Where the providers' SDKs put a key. */
export const KEY_HEADERS = ['authorization', 'x-api-key', 'x-goog-api-key', 'api-key']

export function secretsOf(credential: Credential): string[] {
  if (typeof credential === 'string') return [credential]
  return credential ? [credential.secretAccessKey, credential.sessionToken ?? ''] : []
}

/** The headers that take the place of the stand-in, which came in `keyHeader`. */
export async function credentialHeaders(
  credential: Credential,
  request: { method: string; url: URL; body: Buffer; keyHeader: string },
): Promise<Record<string, string>> {
  const { method, url, body, keyHeader } = request
  if (credential === null) return {}
  if (typeof credential === 'string')
    return { [keyHeader]: keyHeader === 'authorization' ? `Bearer ${credential}` : credential }
  const { AwsV4Signer } = await import('aws4fetch')
  const { headers } = await new AwsV4Signer({
    ...credential,
    service: 'bedrock',
    method,
    url: url.href,
    body: body.toString(),
  }).sign()
  return Object.fromEntries(headers)
}
