// Package harness gives integration tests the real binary and a throwaway
// world to run it in.
//
//	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
//		key := f.InHome(".ssh/id_ed25519")
//		f.Control("cat", key).Run().WantExit(0).WantStdout(harness.Secret)
//		f.Confine("--", "cat", key).Run().WantFailure().WantNoOutput(harness.Secret)
//	})
//
// Three variables adapt it to a machine:
//
//   - JAIL_TEST_ROOT is where fixtures are made (default /var/tmp). It must not
//     lie under /tmp, which the sandbox may write.
//   - JAIL_TEST_BIN is a folder of prebuilt programs. Any others are built.
//   - JAIL_TEST_REQUIRE lists the tiers that must run and not be skipped.
package harness
