(** One norm and no ReLU: the oldest symbol weighs least, and stays in the query. *)

From Twoheads Require Import MarkovBlocks.

Lemma third_pos : 0 < / 3.
Proof. lra. Qed.

(** The unit vectors of V and V' are ρ apart. Their lead outweighs a surplus of ε in any coordinate. *)
Lemma surplus n eps W u v a b o : 0 < eps -> 1 <= W <= 3 / 2 -> law n u -> law n v -> apart n (3 * eps / W) u v ->
  (a < n)%nat -> 1 / 10 <= (W ⊙ u) a -> (b < n)%nat -> 1 / 10 <= (W ⊙ v) b -> (o < n)%nat ->
  let Q := W ⊙ u ⊕ eps ⊙ e o in dot n Q (normed n (W ⊙ v)) <= dot n Q (normed n (W ⊙ u)) - eps ^ 2.
Proof.
  intros Eps Total U V Apart A UA B VB O Q.
  destruct (normed_long n _ a A UA) as (nu & ? & Nu & EU & LU), (normed_long n _ b B VB) as (mu & ? & _ & EV & LV).
  set (K := normed n (W ⊙ u)) in *. set (K' := normed n (W ⊙ v)) in *. set (diff c := K c - K' c).
  pose proof (distance n K K') as Rho. fold diff in Rho. rewrite LU, LV, <- (sqrt_sqrt (dot n diff diff)) in Rho by apply square_nonneg.
  pose proof (sqrt_pos (dot n diff diff)) as Pos. assert (Entry : forall c, (c < n)%nat -> - sqrt (dot n diff diff) <= diff c <= sqrt (dot n diff diff)).
  { intros c C%(square_term n diff). rewrite <- (sqrt_sqrt (dot n diff diff)) in C by apply square_nonneg. clear - C Pos. nra. }
  set (rho := sqrt _) in *. clearbody rho.
  assert (Far : 3 * eps <= nu * rho).
  { assert (E : forall c, nu * diff c = W * u c - nu / mu * (W * v c))
      by (intros; unfold diff; rewrite EU, EV; unfold scale; field; lra).
    assert (Step : W * (3 * eps / W) = 3 * eps) by (field; lra). assert (P : 0 <= nu) by lra.
    destruct (Rle_dec (nu / mu) 1) as [L|L].
    - destruct (apart_rises _ _ v u V U (apart_sym _ _ _ _ Apart)) as (t & T%Entry & Rise).
      apply Rle_trans with (nu * diff t); [|now apply Rmult_le_compat_l]. rewrite E.
      apply (Rmult_le_compat_l W) in Rise; [|lra]. assert (X : 0 <= W * v t) by (apply Rmult_le_pos; [lra|apply V]).
      apply (Rmult_le_compat_r _ _ _ X) in L. lra.
    - destruct (apart_rises _ _ u v U V Apart) as (t & T%Entry & Rise).
      apply Rle_trans with (nu * - diff t); [|apply Rmult_le_compat_l; lra]. specialize (E t).
      apply (Rmult_le_compat_l W) in Rise; [|lra]. assert (X : 0 <= W * v t) by (apply Rmult_le_pos; [lra|apply V]).
      apply Rnot_le_lt, Rlt_le, (Rmult_le_compat_r _ _ _ X) in L. lra. }
  assert (Short : nu <= 3 / 2).
  { assert (dot n u u <= 1).
    { rewrite <- (proj2 U). apply sum_le; intros c C. pose proof (sum_term n c u C (fun c _ => proj1 U c)) as T.
      rewrite (proj2 U) in T. pose proof (proj1 U c) as P. clear - T P. nra. }
    rewrite read_scale, dot_comm, read_scale in Nu. pose proof (square_nonneg n u).
    assert (S : nu * nu <= W * W) by (rewrite Nu, <- Rmult_assoc; rewrite <- (Rmult_1_r (W * W)) at 2; apply Rmult_le_compat_l; [apply Rle_0_sqr|easy]).
    clear - S Total. nra. }
  unfold Q. replace (W ⊙ u) with (nu ⊙ K) by (rewrite EU; extensionality c; unfold scale; field; lra).
  read. rewrite !read_e, LU by easy. destruct (Entry o O) as [Low _]. unfold diff in Low.
  replace (dot n K K') with (1 - rho * rho / 2) by lra. assert (Wide : 2 * eps <= rho) by (clear - Far Short Pos; nra).
  assert (2 * eps * (eps / 2) <= rho * (nu * rho / 2 - eps)) by (apply Rmult_le_compat; lra).
  apply (Rmult_le_compat_l eps) in Low; lra.
Qed.

Section Streams.
  Variables (size k : nat) (x : sequence).
  Hypotheses (Order : (1 <= k)%nat) (Over : over size x).
  Local Notation W := (mass (/ 3) k).
  Local Notation win := (win (/ 3) k x).

  Definition asked : stream := fun n => W ⊙ win n ⊕ (/ 3) ^ k ⊙ e (x (n - k)%nat).
  Definition held : stream := fun i => normed size (W ⊙ win (i - 1)).

  Lemma total : 1 <= W /\ 0 < (/ 3) ^ k /\ W = 3 / 2 * (1 - (/ 3) ^ k).
  Proof. pose proof (mass_closed (/ 3) k). repeat split; [apply mass_ge|apply pow_lt|]; auto; lra. Qed.

  Lemma newest l : 1 <= (W ⊙ win l) (x l).
  Proof.
    destruct total. pose proof (win_lag _ k size x third_pos Order Over l 0 Order (Nat.le_0_l _)) as L.
    rewrite Nat.sub_0_r in L. apply (Rmult_le_compat_l W) in L; [|lra]. eapply Rle_trans; [|exact L]. right. cbn [pow]. field. lra.
  Qed.

  Lemma no_relu_leads : leads size k (((/ 3) ^ k) ^ 2) x asked held.
  Proof.
    destruct total as (One & Eps & Closed). pose proof (win_law _ k size x third_pos Order Over) as Law.
    intros n Full. exists (dot size (asked n) (normed size (W ⊙ win n))). intros i I. cbv zeta. unfold held.
    destruct is_match eqn:E; [now rewrite (win_match _ k size x third_pos Order Over n i E)|].
    pose proof (newest n) as A. pose proof (newest (i - 1)) as B. cases.
    - rewrite Rminus_diag_eq, Rmult_0_r, Rplus_0_r by easy.
      apply surplus with (a := x n) (b := x (i - 1)%nat); auto; try lra.
      replace (3 * (/ 3) ^ k) with ((/ 3) ^ (k - 1)) by (replace k with (S (k - 1)) at 2 by lia; cbn [pow]; lra).
      apply win_apart; auto using third_pos, pow_lt. apply falling_digits. lra.
    - (* A short window scores below 0, and a match at least 1. *)
      set (K := normed size (W ⊙ win (i - 1))).
      assert (Small : forall c, (c < size)%nat -> K c <= 1).
      { intros c C%(square_term size K). pose proof (normed_short size (W ⊙ win (i - 1))) as S. fold K in S. clear - C S. nra. }
      assert (dot size (win n) K <= 1).
      { rewrite <- (proj2 (Law n)). apply sum_le; intros c C%Small. pose proof (proj1 (Law n) c) as P. clear - C P. nra. }
      destruct (normed_long size (W ⊙ win n) (x n) (Over n)) as (nu & Long & Nu & -> & _); [lra|].
      assert (Top : dot size (W ⊙ win n) (fun c => (W ⊙ win n) c / nu) = nu).
      { unfold dot. rewrite (sum_ext _ _ (fun c => (W ⊙ win n) c * (W ⊙ win n) c / nu)), sum_div by (intros; lra).
        fold (dot size (W ⊙ win n) (W ⊙ win n)). rewrite <- Nu. field. lra. }
      unfold asked. rewrite !read_add, Top. read. rewrite !read_e by easy. specialize (Small _ (Over (n - k)%nat)).
      assert (0 <= (/ 3) ^ k * ((W ⊙ win n) (x (n - k)%nat) / nu))
        by (apply Rmult_le_pos, div_nonneg; [|apply Rmult_le_pos; [|apply Law]|]; lra).
      assert (W * dot size (win n) K <= W * 1 /\ (/ 3) ^ k * K (x (n - k)%nat) <= (/ 3) ^ k * 1 /\
              (/ 3) ^ k * (/ 3) ^ k <= (/ 3) ^ k * 1) by (repeat split; apply Rmult_le_compat_l; lra). lra.
  Qed.

  Lemma no_relu_ready kappa : let d := (4 * size + 2)%nat in
    ready d size (2 * size) (4 * size) (3 * size) k (fun c => e c ⊕ / 3 ⊙ e (size + c)) x asked held
      (fold_left (run_layer d) (firstn 1 (layers (no_relu size k kappa))) (fun i => with_constant (4 * size) (x i))).
  Proof.
    destruct total as [One _]. cbv zeta. intros i. pose proof (Over i). cbn [no_relu frame layers app firstn fold_left].
    unfold run_layer, run_heads. cbn [heads steps fold_left].
    rewrite copy_head with (x := x); auto using third_pos; try lia;
      [|intros j; pose proof (Over j); split; intros; entry; ring].
    rewrite (write_step (W ⊙ win (i - 1))); [|lia|intros; entry; ring]. fold (held i).
    repeat split; intros; entry; try ring.
    - rewrite pow_inv. field. split; [apply pow_nonzero|]; lra.
    - unfold asked, add, scale, MarkovCosine.win. rewrite (avg_slide _ k third_pos Order i) by easy. field. lra.
  Qed.
End Streams.

Theorem one_norm_and_no_relu_proof : one_norm_and_no_relu.
Proof.
  intros size k N delta Size Order D kappa M. subst kappa. split; [easy|]. split.
  - repeat constructor. intros c. cbn [write bias]. unfold put. now destruct (_ && _).
  - apply (induct_kgram (asked k) (held size k) (((/ 3) ^ k) ^ 2)); auto using no_relu_leads; try lia.
    + apply pow_lt, pow_lt, third_pos.
    + replace 9 with (3 * 3) by ring. rewrite Rpow_mult_distr, pow_inv. field. apply pow_nonzero. lra.
    + intros x Over. apply (no_relu_ready size k x Order Over 0).
Qed.
