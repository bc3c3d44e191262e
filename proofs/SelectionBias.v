(** One head and a layer norm with a bias solve every digraph, already with G = 10n². *)

From Twoheads Require Import Theorems SelectionPass.

(** If the cleared output N has mean zero, the norm divides by L = Zσ, and the bias gains L. *)
Lemma cleared_norm M bias (y N : vector) Z :
  let d := width M in (0 < d)%nat -> 0 < Z -> (forall c, y c = N c / Z) -> sum d N = 0 ->
  exists L, 0 < L /\ L * L = dot d N N / INR d + 1e-5 * (Z * Z) /\
    forall c, layer_norm M (fun _ => 1) bias y c = (N c + bias c * L) / L.
Proof.
  intros d Hd%lt_0_INR HZ Hy HN. unfold layer_norm. fold d.
  replace (Σ (i < d) y i) with (/ Z * sum d N)
    by (rewrite <- sum_scale; apply sum_ext; intros; rewrite Hy; field; lra).
  rewrite HN. set (square := dot d (fun _ => _) _).
  assert (E : dot d N N = Z * Z * square).
  { unfold square, dot. rewrite <- sum_scale. apply sum_ext. intros. rewrite Hy. field. lra. }
  assert (0 <= square / INR d).
  { apply Rle_mult_inv_pos; [apply sum_nonneg; intros; apply Rle_0_sqr|lra]. }
  pose proof (sqrt_lt_R0 (square / INR d + 1e-5) ltac:(lra)).
  pose proof (sqrt_sqrt (square / INR d + 1e-5) ltac:(lra)) as S. set (sigma := sqrt _) in *.
  exists (Z * sigma). repeat split; [nra| |intros; rewrite Hy; field; lra].
  transitivity (Z * Z * (sigma * sigma)); [ring|]. rewrite S, E. field. lra.
Qed.

Lemma height_bounds n c : (c < n)%nat -> 0 < / INR n /\ 0 <= height n c <= 1 - / INR n.
Proof.
  intros H%INR_step. pose proof (pos_INR c). assert (0 < / INR n) by (apply Rinv_0_lt_compat; lra).
  assert (INR n * / INR n = 1) by (field; lra). unfold height, Rdiv. nra.
Qed.

Lemma height_step n a b : (a < b < n)%nat -> height n a + / INR n <= height n b.
Proof.
  intros [H%INR_step [P _]%height_bounds]. unfold height, Rdiv. nra.
Qed.

(** G = 10n² is large enough. *)
Lemma near_root n l a : 1 <= n -> 0 <= l -> 1 <= a ->
  0 <= 2 * (10 * n * n * (10 * n * n)) * (l * l - a * a) <= 9 * (n * n) -> 0 <= l - a < / n.
Proof.
  intros Hn Hl Ha H. assert (1 <= n * n) by nra.
  assert (0 <= n * n * (l * l - a * a) < 1) by nra. assert (0 <= l * l - a * a) by nra.
  assert (0 <= l - a) by nra. assert (l - a <= l * l - a * a) by nra. split; [assumption|].
  apply Rmult_lt_reg_l with n; [lra|]. rewrite Rinv_r by lra.
  assert (n * (l * l - a * a) < 1) by nra. nra.
Qed.

Section Biased.
  Variables (n u v i : nat) (tau : R).
  Hypotheses (Hu : (u < n)%nat) (Hv : (v < n)%nat) (Huv : u <> v).
  Hypothesis Hi : i = n /\ tau = -1 \/ i = (n + 1)%nat /\ tau = 1.
  Let M := biased_head n.
  Let t := height n v - height n u.
  Let N := times (n + 4) (value M 0) (mix M 0 u v i).

  (** An endpoint weighs 1 + ρ, and any other token 1. *)
  Lemma biased_pull a j : pull M 0 a j = if a <? n then 1 + height n a else 1.
  Proof.
    erewrite (pull_ask M 0 (n + 3) 1); try reflexivity; [|cbn; lia| |lra].
    - unfold dot, placed, add. cbn [width token position M biased_head].
      destruct (Nat.ltb_spec a n) as [A|A].
      + rewrite (sum_single _ a); [|lia|intros; indices; ring].
        rewrite <- (exp_ln (1 + height n a)) at 2 by (pose proof (height_bounds n a A); lra).
        f_equal. indices. ring.
      + rewrite sum_zero; [apply exp_0|]. intros c _. destruct (Nat.ltb_spec c n); [indices|]; ring.
    - unfold placed, add. cbn [vertices token position M biased_head nth]. indices. ring.
  Qed.

  Lemma biased_mix c : mix M 0 u v i c =
    (1 + height n u) * e u c + (1 + height n v) * e v c
    + t * e n c + tau * e (n + 1) c + e (n + 2) c + e (n + 3) c.
  Proof.
    unfold mix, placed, add, t. rewrite !biased_pull. cbn [vertices token position M biased_head nth].
    generalize e. intros basis. destruct Hi as [[-> ->]|[-> ->]]; indices; ring.
  Qed.

  Lemma dot_two d a j b k x : (j < d)%nat -> (k < d)%nat ->
    dot d (fun c => a * e j c + b * e k c) x = a * x j + b * x k.
  Proof.
    intros. rewrite dot_comm, <- !(dot_e d _ x), !(dot_comm d _ x), <- !dot_scale by assumption.
    apply dot_add.
  Qed.

  (** The three parts of the cleared output. *)
  Lemma part_one r : (r < n)%nat -> N r = e u r + e v r - 2 * height n r.
  Proof.
    intros Hr. pose proof (height_bounds n r Hr). unfold N, times.
    rewrite (dot_ext _ _ (fun c => / (1 + height n r) * e r c + - 2 * height n r * e (n + 2) c) _ (mix M 0 u v i)).
    - rewrite dot_two, !biased_mix by lia. indices; subst r || idtac; field; lra.
    - intros. cbn [value M biased_head]. rewrite (proj2 (Nat.ltb_lt r n) Hr). unfold vertex_value. ring.
  Qed.

  Lemma part_two : N n = large n * (t + 2 * tau) /\ N (n + 1)%nat = - N n.
  Proof.
    assert (E : forall r G, (forall c, value M 0 r c = G * e n c + 2 * G * e (n + 1) c) -> N r = G * (t + 2 * tau)).
    { intros r G H. unfold N, times.
      rewrite (dot_ext _ _ (fun c => G * e n c + 2 * G * e (n + 1) c) _ (mix M 0 u v i)) by (intros; now rewrite H).
      rewrite dot_two, !biased_mix by lia. indices. ring. }
    rewrite (E n (large n)), (E (n + 1)%nat (- large n)); [lra| |];
      intros; cbn [value M biased_head]; indices; unfold length_value; indices; ring.
  Qed.

  Lemma part_three : N (n + 2)%nat = - sum n N /\ N (n + 3)%nat = 0.
  Proof.
    unfold N, times, dot. cbn [value M biased_head]. split.
    - rewrite sum_swap. replace (- _) with (-1 * Σ (c < n + 4) Σ (r < n) value M 0 r c * mix M 0 u v i c)
        by (cbn [value M biased_head]; ring).
      rewrite <- sum_scale. apply sum_ext. intros c _.
      rewrite (sum_ext n (fun r => _ * _) (fun r => mix M 0 u v i c * vertex_value n r c)), sum_scale.
      + indices. ring.
      + intros r Hr%Nat.ltb_lt. cbn [value M biased_head]. rewrite Hr. ring.
    - apply sum_zero. intros. indices. ring.
  Qed.

  (** Part two dominates the square of the length. *)
  Lemma square_length : let main := 2 * (N n * N n) in
    main <= dot (n + 4) N N <= main + 4 * INR n + 4 * (INR n * INR n).
  Proof.
    assert (B : forall r, (r < n)%nat -> -2 <= N r <= 2).
    { intros r Hr. pose proof (height_bounds n r Hr). rewrite part_one by assumption. indices; lra. }
    assert (INR n * -2 <= sum n N <= INR n * 2) by (rewrite <- !sum_const; split; apply sum_le, B).
    assert (0 <= Σ (r < n) N r * N r <= INR n * 4).
    { rewrite <- sum_const. split; [apply sum_nonneg|apply sum_le]; intros r Hr%B; nra. }
    unfold dot. rewrite sum_split. cbn [sum]. rewrite Nat.add_0_r, (proj2 part_two).
    destruct part_three as [-> ->]. nra.
  Qed.

  (** Up to a positive factor, the logit of c is [c is an endpoint] + (τt + η) ρ_c, with η under 1/n. *)
  Lemma biased_logit : exists L eta, 0 < L /\ 0 <= eta < / INR n /\ forall c, (c < n)%nat ->
    logit M [u; v; i; vertices M + 2]%nat c = (e u c + e v c + (tau * t + eta) * height n c) / L.
  Proof.
    pose proof (height_bounds n u Hu) as Bu. pose proof (height_bounds n v Hv) as Bv.
    assert (Hn : 1 <= INR n) by (apply (le_INR 1); lia).
    assert (Hd : INR (n + 4) = INR n + 4) by (rewrite plus_INR; cbn; ring).
    assert (HZ : 0 < total M 0 u v i <= 6).
    { unfold total. rewrite !biased_pull. cbn [vertices M biased_head]. indices; lra. }
    edestruct (cleared_norm M (fun c => if c <? n then height n c * sqrt (INR (n + 4) / 2) / large n else 0)
                 (attend M [u; v; i; vertices M + 2]%nat) N (total M 0 u v i)) as (L & HL & LL & E);
      cbn [width M biased_head] in *; [lia|lra|intros; rewrite attend_cleared; apply Rplus_0_l| |].
    { rewrite sum_split. cbn [sum]. rewrite Nat.add_0_r, (proj2 part_two). destruct part_three as [-> ->]. ring. }
    pose proof (sqrt_pos (INR (n + 4) / 2)). pose proof (sqrt_sqrt (INR (n + 4) / 2) ltac:(lra)) as S.
    assert (HG : 0 < large n) by (unfold large; nra).
    set (l := sqrt (INR (n + 4) / 2) * L / large n). exists L, (l - (2 + tau * t)).
    split; [assumption|split].
    - assert (Hl : 0 <= l) by (apply Rle_mult_inv_pos; nra).
      assert (Q : 2 * (large n * large n) * (l * l)
                  = dot (n + 4) N N + 1e-5 * (INR n + 4) * (total M 0 u v i * total M 0 u v i)).
      { transitivity (2 * (sqrt (INR (n + 4) / 2) * sqrt (INR (n + 4) / 2)) * (L * L)); [unfold l; field; lra|].
        rewrite S, LL, Hd. field. lra. }
      pose proof square_length as B. cbn zeta in B. rewrite (proj1 part_two) in B.
      assert (Ha : 1 <= 2 + tau * t /\ (t + 2 * tau) * (t + 2 * tau) = (2 + tau * t) * (2 + tau * t))
        by (unfold t; destruct Hi as [[_ ->]|[_ ->]]; lra).
      assert (0 <= total M 0 u v i * total M 0 u v i <= 36) by (clear - HZ; nra).
      revert Q B Ha. generalize (2 + tau * t). intros a Q B [Ha Ea].
      assert (X : 0 <= 2 * (large n * large n) * (l * l - a * a) <= 9 * (INR n * INR n))
        by (rewrite <- Ea; clear - Q B Hn H0; nra).
      apply (near_root (INR n)); assumption.
    - intros c Hc. unfold logit. cbn [norm token width M biased_head].
      rewrite (proj2 (Nat.ltb_lt c n) Hc). change (fun c0 => e c c0) with (e c).
      rewrite dot_e by lia. etransitivity; [apply E|]. rewrite part_one, (proj2 (Nat.ltb_lt c n) Hc) by assumption.
      unfold l. field. lra.
  Qed.

  Lemma biased_right : answers M [u; v; i; vertices M + 2]%nat (if i =? n then u else v) = true.
  Proof.
    destruct biased_logit as (L & eta & HL & He & E). apply answers_spec. intros c Hc.
    pose proof (height_bounds n u Hu). pose proof (height_bounds n v Hv). pose proof (height_bounds n c Hc).
    assert (T : / INR n <= t \/ t <= - / INR n).
    { unfold t. destruct (Nat.lt_ge_cases u v);
        [pose proof (height_step n u v ltac:(lia))|pose proof (height_step n v u ltac:(lia))]; lra. }
    assert (K : -1 <= tau * t + eta <= 1) by (unfold t; destruct Hi as [[_ ->]|[_ ->]]; lra).
    assert (D : 0 < tau * (t * (tau * t + eta))) by (clear - T He Hi; destruct Hi as [[_ ->]|[_ ->]], T; nra).
    set (slope := tau * t + eta) in *. clearbody slope. unfold t in D. clear T He.
    destruct Hi as [[I Tau]|[I Tau]]; rewrite Tau in D; destruct (Nat.eqb_spec i n); try lia;
      intros Hcw; rewrite !E, div_lt by assumption; clear E; indices; subst c || idtac; nra.
  Qed.
End Biased.

Theorem a_biased_norm_solves_every_digraph_proof : a_biased_norm_solves_every_digraph.
Proof.
  intros n M. repeat split; [easy|]. intros G HG. apply (no_errors M n G HG). intros u v Hu Hv Huv. split.
  - generalize (biased_right n u v n (-1)). rewrite Nat.eqb_refl. auto.
  - generalize (biased_right n u v (n + 1) 1). destruct (Nat.eqb_spec (n + 1) n); [lia|auto].
Qed.
